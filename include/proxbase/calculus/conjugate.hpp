#pragma once

#include "proxbase/calculus/detail/conjugate/pairs.hpp"

namespace proxbase {

namespace detail {

template <class F>
auto known_conjugate(const F& f) {
  if constexpr (!requires { conjugate_of(f); }) {
    return DualSet<F>::takes(f) ? std::optional(DualSet<F>(f)) : std::nullopt;
  } else if constexpr (std::same_as<decltype(conjugate_of(f)), std::optional<AnyFunction>>) {
    std::optional<AnyFunction> known = conjugate_of(f);
    if (!known && DualSet<F>::takes(f)) known = DualSet<F>(f);
    return known;
  } else {
    return std::optional(conjugate_of(f));
  }
}

/// (α g)*(y) = α g*(y/α), so a factor is kept apart from the function that it scales.
template <class F>
auto unscaled(const F& f, double& alpha) {
  if constexpr (std::same_as<F, AnyFunction>) {
    const F* inner = &f;
    for (; const auto* const scaled = as<Scaled<F>>(*inner); inner = &scaled->f())
      alpha *= scaled->alpha();
    return *inner;
  } else if constexpr (requires {
                         f.alpha();
                         requires std::same_as<F, Scaled<std::remove_cvref_t<decltype(f.f())>>>;
                       }) {
    return unscaled(f.f(), alpha *= f.alpha());
  } else {
    return f;
  }
}

template <class F>
struct KnownConjugate {
  using type =
      decltype(known_conjugate(unscaled(std::declval<const F&>(), std::declval<double&>())));
};
template <>
struct KnownConjugate<AnyFunction> {
  using type = std::optional<AnyFunction>;
};

}  // namespace detail

/// The convex conjugate, sup ⟨z, x⟩ − f(z) over z, of a convex f with a prox.
///
/// Its prox always exists. Its value is known for norms and cones, the ℓ1, ℓ2 and ℓ∞ balls, boxes,
/// simplices, capped simplices, SqrNormL2, ElasticNet, LinearFunction and the hinge and
/// ε-insensitive losses, also inside Scaled, Tilt, Translate, MoreauEnvelope, Spectral,
/// SingularValue, Reshape and the sums over parts. `value_and_prox` knows it for any f.
template <FunctionType F>
class Conjugate : public Wrapper<Conjugate<F>, F> {
 public:
  explicit Conjugate(F f) : Wrapper<Conjugate, F>("Conjugate", std::move(f)) {
    const F& primal = this->f();
    this->expect(primal.is_convex() && primal.is_proximable(), "f", primal,
                 "convex and proximable");
    const auto core = detail::unscaled(primal, alpha_);
    known_ = detail::known_conjugate(core);
    capped_ = capped_simplex_of(core);
    Traits& traits = this->declared_traits();
    traits.smooth = known_ && known_->is_smooth();
    traits.sloped = known_ && known_->traits().sloped;
    traits.indicator = primal.is_homogeneous();
    traits.homogeneous = primal.is_indicator();
    traits.nondecreasing = capped_ ? capped_->lower >= 0 : known_ && known_->is_nondecreasing();
    traits.submodular = capped_.has_value();
    traits.may_throw |= known_ && known_->traits().may_throw;
    if (known_ && alpha_ == 1) traits.cost = known_->traits().cost;
  }

  using Wrapper<Conjugate, F>::f;

  /// Whether it has a formula of its own, and does not rest on Moreau's identity.
  [[nodiscard]] bool is_known() const { return known_.has_value(); }
  [[nodiscard]] bool loses_warm_start() const {
    return known_ && f().traits().warm_started && !known_->traits().warm_started;
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    if (capped_) return capped_->support(x, reduced_);
    const Temporary<T> space(reduced_, x.size);
    return alpha_ * known("known value").do_value(reduced(x, space.data()), slack / alpha_);
  }

  template <class T>
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    if (!known_ || (!gamma.is_scalar() && !known_->traits().many_steps))
      return by_moreau<T>(x, gamma, out, with_value);
    if (alpha_ == 1) return prox_of<T>(*known_, x, gamma, out, with_value);
    BlockBuffer<T> buffer;
    const View<const T> in = reduced(x, this->argument_space(out, buffer).data);
    const double value = this->with_steps(
        x, gamma, [alpha = alpha_](auto step) { return step / alpha; },
        [&](Step<T> step) { return prox_of<T>(*known_, in, step, out, with_value); });
    scale<T>(out, alpha_, out);
    return alpha_ * value;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    BlockBuffer<T> buffer;
    const View<T> in = this->argument_space(out, buffer);
    const Temporary<T> space(reduced_, x.size);
    const View<T> along(space.data(), x);
    transform(in, std::divides<>(), x, gamma);
    transform(along, std::divides<>(), v, gamma);
    this->with_steps(x, gamma, kReciprocal,
                     [&](Step<T> step) { f().template do_prox_jvp<T>(in, along, step, out); });
    transform(
        out, [](auto given, auto rate, auto step) { return (given - rate) * step; }, along, out,
        gamma);
  }

  template <class T>
  double gradient_with(const Input<T>& x, const View<T>& out, bool with_value) const {
    BlockBuffer<T> buffer;
    return alpha_ * gradient_of<T>(*known_, reduced(x, this->argument_space(out, buffer).data), out,
                                   with_value);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    known_->do_hessian_vec(reduced(x, reduced_.take<T>(x.size)), v, out);
    scale<T>(out, 1 / alpha_, out);
  }

  void do_coordinate_lipschitz(View<double> out) const {
    known_->do_coordinate_lipschitz(out);
    scale<double>(out, 1 / alpha_, out);
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    known("known slopes").do_slope(reduced(x, out.data), side, out);
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    known("known second derivative").do_curvature(reduced(x, out.data), out);
    scale<T>(out, 1 / alpha_, out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    known("known kkt_violation").do_kkt_violation(g, out);
  }

  [[nodiscard]] double do_lipschitz() const { return known_->do_lipschitz() / alpha_; }

  [[nodiscard]] Conjugate<Restricted<F>> do_restrict(const Entries& kept) const {
    const bool is_lasso = this->coordinate_groups() && known_ && this->is_sign_invariant();
    if (!this->is_separable() && !is_lasso) this->lacks("restrict, since f is not separable");
    return Conjugate<Restricted<F>>(f().do_restrict(kept));
  }

  /// A group penalty omits at most a constant of its own.
  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return this->is_separable() ? Wrapper<Conjugate, F>::do_omitted_terms(kept)
                                : -f().do_omitted_terms(kept);
  }

 private:
  static constexpr auto kReciprocal = [](auto step) { return 1 / step; };

  [[nodiscard]] const auto& known(std::string_view what) const {
    if (!known_)
      fail<NotImplementedError>(this->name(), "the conjugate of this ", f().name(), " has no ",
                                what);
    return *known_;
  }

  template <class T>
  View<const T> reduced(const View<const T>& x, T* space) const {
    if (alpha_ == 1) return x;
    transform(View<T>(space, x), [alpha = alpha_](auto v) { return v / alpha; }, x);
    return {space, x};
  }

  /// z = γ (x/γ − p) for the prox p of f at x/γ with the step 1/γ. Since z is a subgradient at p,
  /// the value is ⟨p, z⟩ − f(p).
  template <class T>
  double by_moreau(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    const Temporary<T> space(reduced_, x.size);
    const View<T> primal(space.data(), x);
    transform(primal, std::divides<>(), x, gamma);
    const bool needs_value = with_value && !this->is_indicator();
    const double value = this->with_steps(x, gamma, kReciprocal, [&](Step<T> step) {
      return prox_of<T>(f(), primal, step, primal, needs_value);
    });
    // Dividing again gives exactly zero where the prox left its argument alone. Where p is zero, x
    // may be a mask of −∞.
    const auto remainder = [](auto v, auto p, auto step) {
      const auto z = select(p == 0, v, (v / step - p) * step);
      return Evaluated<Pack<T>>{select(p == 0, zero_or_nan(z), p * z), z};
    };
    const double product = transform_and_sum(out, remainder, x, primal, gamma);
    return needs_value ? product - value : zero_or_nan(product);
  }

  double alpha_ = 1;
  typename detail::KnownConjugate<F>::type known_;
  std::optional<CappedSimplex> capped_;
  Workspace reduced_;
};

}  // namespace proxbase
