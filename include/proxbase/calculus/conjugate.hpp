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

template <class F>
struct KnownConjugate {
  using type = decltype(known_conjugate(std::declval<const F&>()));
};
template <>
struct KnownConjugate<AnyFunction> {
  using type = std::optional<AnyFunction>;
};

}  // namespace detail

/// The convex conjugate, sup ⟨z, x⟩ − f(z) over z, of a convex f with a prox.
///
/// Its prox always exists. Its value is known for norms and cones, the ℓ1, ℓ2 and ℓ∞ balls, boxes,
/// simplices, capped simplices, SqrNormL2, ElasticNet with one ridge weight, LinearFunction and the
/// hinge and ε-insensitive losses, also inside Scaled, Tilt, Translate, MoreauEnvelope, Spectral,
/// SingularValue, Reshape and the sums over parts. `value_and_prox` knows it for any f.
template <FunctionType F>
class Conjugate : public Wrapper<Conjugate<F>, F> {
 public:
  explicit Conjugate(const F& f) : Wrapper<Conjugate, F>("Conjugate", f) {
    this->expect(f.is_convex() && f.is_proximable(), "f", f, "convex and proximable");
    if (!f.traits().complex_data) {
      known_ = detail::known_conjugate(f);
      capped_ = capped_simplex_of(f);
    }
    const Traits known = known_ ? known_->traits() : Traits();
    this->declare_groups_of(f);
    this->declare_properties(
        {.smooth = known.smooth,
         .proximable = true,
         .convex = true,
         .indicator = f.is_homogeneous(),
         .homogeneous = f.is_indicator(),
         .nondecreasing = capped_ ? capped_->lower >= 0 : known_ && known_->is_nondecreasing(),
         .submodular = capped_ || known.submodular,
         .cuts_blocks = known.cuts_blocks && known.many_steps,
         .sloped = known.sloped,
         .may_throw = known.may_throw});
    this->keep(f, {&Traits::separable, &Traits::preserves_zeros, &Traits::permutation_invariant,
                   &Traits::sign_invariant, &Traits::of_singular_values, &Traits::many_steps,
                   &Traits::takes_tuples, &Traits::differentiable_prox});
    if (known_) this->declared_traits().cost = known.cost;
  }

  using Wrapper<Conjugate, F>::f;

  /// Whether it has a formula of its own, and does not rest on Moreau's identity.
  [[nodiscard]] bool is_known() const { return known_.has_value(); }
  [[nodiscard]] bool has_value() const { return known_ || capped_; }
  [[nodiscard]] bool loses_warm_start() const {
    return known_ && f().traits().warm_started && !known_->traits().warm_started;
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return capped_ ? capped_->support(x, reduced_) : known("known value").do_value(x, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    if (known_ && (gamma.is_scalar() || known_->traits().many_steps))
      return prox_of<T>(*known_, x, gamma, out, with_value);
    return by_moreau<T>(x, gamma, out, with_value);
  }

  template <class T>
  std::optional<double> do_on_fibers(const FibersCall<T>& call) const {
    return known_ ? known_->do_on_fibers(call) : std::nullopt;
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

  /// The derivatives are those of the known conjugate.
  template <class T>
  double forward(const KernelCall<T>& call) const {
    return call.run(known("known derivatives"));
  }

  [[nodiscard]] double do_lipschitz() const { return known_->do_lipschitz(); }

  [[nodiscard]] std::optional<FramedLoop> do_framed_loop() const {
    return known_ ? known_->do_framed_loop() : std::nullopt;
  }

  [[nodiscard]] Conjugate<Restricted<F>> do_restrict(const Entries& kept) const {
    const bool is_lasso = this->coordinate_groups() && known_ && this->is_sign_invariant();
    return Conjugate<Restricted<F>>(this->restricted(kept, is_lasso));
  }

  [[nodiscard]] Conjugate do_on_pairs(ToPairs convert) const
    requires std::same_as<F, AnyFunction>
  {
    return Conjugate(convert(f()));
  }

  /// For a group penalty, the only omitted term is a constant of f, whose sign the conjugate flips.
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
    // may be −∞, which must not meet it in a product.
    const auto remainder = [](auto v, auto p, auto step) {
      const auto z = select(p == 0, v, (v / step - p) * step);
      return Evaluated<Pack<T>>{select(p == 0, zero_or_nan(z), p * z), z};
    };
    const double product = transform_and_sum(out, remainder, x, primal, gamma);
    return needs_value ? product - value : zero_or_nan(product);
  }

  typename detail::KnownConjugate<F>::type known_;
  std::optional<CappedSimplex> capped_;
  Workspace reduced_;
};

}  // namespace proxbase
