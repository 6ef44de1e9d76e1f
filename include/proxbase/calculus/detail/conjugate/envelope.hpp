#pragma once

#include "proxbase/calculus/wrapper.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

template <FunctionType F>
class Conjugate;

/// The smoothing of a convex f, min f(z) + ‖z − x‖² / (2 mu) over z.
///
/// Its gradient, (x − prox of f at the step mu) / mu, is Lipschitz with constant 1 / mu, and its
/// prox comes from that of f at the step mu + γ. mu > 0.
template <FunctionType F>
class MoreauEnvelope : public Wrapper<MoreauEnvelope<F>, F, Function> {
 public:
  MoreauEnvelope(const F& f, double mu)
      : Wrapper<MoreauEnvelope, F, Function>("MoreauEnvelope", f),
        mu_(this->require("mu", mu, kPositive)),
        has_slopes_(f.is_separable() && f.traits().sloped && !f.is_indicator()) {
    this->expect(f.is_convex() && f.is_proximable(), "f", f, "convex and proximable");
    this->declare_groups_of(f);
    this->declare_properties({.smooth = true,
                              .proximable = true,
                              .convex = true,
                              .cuts_blocks = true,
                              .sloped = f.is_separable()});
    this->keep(f, {&Traits::separable, &Traits::preserves_zeros, &Traits::permutation_invariant,
                   &Traits::sign_invariant, &Traits::of_singular_values, &Traits::many_steps,
                   &Traits::takes_tuples, &Traits::differentiable_prox, &Traits::frees_ungrouped});
    dual_ = useful_conjugate();
    if (!dual_) return;
    dual_loop_ = dual_->do_framed_loop();
    this->declared_traits().may_throw |= dual_->traits().may_throw;
  }

  using Wrapper<MoreauEnvelope, F, Function>::f;
  [[nodiscard]] double mu() const { return mu_; }

  [[nodiscard]] MoreauEnvelope do_on_pairs(ToPairs convert) const
    requires std::same_as<F, AnyFunction>
  {
    return {convert(f()), mu_};
  }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return this->over_blocks(x.size, [&](Index first, Index count) {
      const View<const T> block = x.part(first, count);
      const Temporary<T> space(nearest_, count);
      return dual_ ? by_conjugate<T>(block, {space.data(), block}, true)
                   : approach<T>(block, {space.data(), block}, true);
    });
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    if (dual_loop_ && !with_value) return prox_of_conjugate<T>(x, out, false);
    return this->over_blocks(x.size, [&](Index first, Index count) {
      return gradient_in_passes<T>(x.part(first, count), out.part(first, count), with_value);
    });
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return this->over_blocks(x.size, [&](Index first, Index count) {
      const View<const T> block = x.part(first, count);
      const Temporary<T> space(nearest_, count);
      const View<T> nearest(space.data(), block);
      const double value = this->with_steps(block, gamma.part(first), longer(), [&](Step<T> step) {
        return prox_of<T>(f(), block, step, nearest, with_value);
      });
      return value +
             blend<T>(block, nearest, gamma.part(first), out.part(first, count), with_value);
    });
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    this->with_steps(x, gamma, longer(), [&](Step<T> step) { f().do_prox_jvp(x, v, step, out); });
    blend<T>(v, out, gamma, out, false);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    f().do_prox_jvp(x, v, Step<T>{mu_}, out);
    combine<T>(out, 1 / mu_, v, -1 / mu_, out);
  }

  template <class T>
  void do_slope(View<const T> x, Side /*side*/, View<T> out) const {
    gradient_kernel<T>(x, out, false);
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    const Temporary<T> ones(nearest_, x.size);
    std::fill_n(ones.data(), x.size, 1);
    do_hessian_vec<T>(x, {ones.data(), x}, out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    if (!this->is_separable()) this->lacks("kkt_violation, since it is smooth and not separable");
    Wrapper<MoreauEnvelope, F, Function>::do_kkt_violation(g, out);
  }

  template <class T>
  void do_group_descent(View<const T> x, View<const T> g, T* out) const {
    const View<T> total(total_.take<T>(x.size), x);
    this->do_gradient(x, total);
    total.map() += g.map();
    *out = static_cast<T>(norm_l2<T>(total));
  }

  [[nodiscard]] double do_lipschitz() const {
    return 1 / (mu_ + (f().is_smooth() ? 1 / f().do_lipschitz() : 0));
  }

  void do_coordinate_lipschitz(View<double> out) const {
    if (!f().is_smooth() || !f().is_separable())
      return void(std::ranges::fill(out, do_lipschitz()));
    f().do_coordinate_lipschitz(out);
    for (double& bound : out) bound = 1 / (mu_ + 1 / bound);
  }

  [[nodiscard]] MoreauEnvelope<Restricted<F>> do_restrict(const Entries& kept) const {
    return {this->restricted(kept), mu_};
  }

 private:
  [[nodiscard]] auto longer() const {
    return [mu = mu_](auto step) { return step + mu; };
  }

  /// The conjugate of f, if its prox is a better way to the gradient than (x − p) / mu, which
  /// cancels when x is large. For a set that does not cancel. A separable f corrects it by its
  /// slopes, so there the conjugate helps only if it is a box, which takes one pass.
  [[nodiscard]] std::optional<AnyFunction> useful_conjugate() const {
    if (f().is_indicator() || f().traits().iterative ||
        (f().is_separable() && !f().is_homogeneous()))
      return std::nullopt;
    // The loop of a box multiplies by 1/mu, which single precision must hold.
    if (f().is_separable() && !std::isnormal(static_cast<float>(1 / mu_))) return std::nullopt;
    Conjugate<F> conjugate(f());
    if (f().is_separable() ? !conjugate.do_framed_loop()
                           : !conjugate.is_known() || conjugate.loses_warm_start())
      return std::nullopt;
    return conjugate;
  }

  template <class T>
  double gradient_in_passes(const Input<T>& x, const View<T>& out, bool with_value) const {
    const Temporary<T> space(nearest_, x.size);
    if (dual_) {
      const double value = by_conjugate<T>(x, {space.data(), x}, with_value);
      assign<T>(out, {space.data(), x});
      return value;
    }
    const double value = approach<T>(x, {space.data(), x}, with_value);
    if (f().is_indicator()) {
      transform(
          out, [rate = 1 / mu_](auto v, auto p) { return displacement(v, p) * rate; }, x,
          space.data());
      return value;
    }
    // Written with a negation, so that it also holds for an infinite entry, where v − p is NaN.
    const auto cancels = [](auto v, auto p) { return !(abs(v - p) >= abs(v) * 0x1p-10); };
    const auto slope = [rate = 1 / mu_](auto v, auto p) { return (v - p) * rate; };
    const auto count = [cancels](auto v, auto p) { return select(cancels(v, p), 1, 0); };
    if (has_slopes_ && out.data != x.data) {
      // x survives, so the quotient may be written before it is known to be good enough.
      const auto both = [=](auto v, auto p) {
        return Evaluated<Pack<T>>{count(v, p), slope(v, p)};
      };
      if (transform_and_sum(out, both, x, space.data()) == 0) return value;
    } else if (!has_slopes_ || sum_of(x, count, space.data()) == 0) {
      transform(out, slope, x, space.data());
      return value;
    }
    const Temporary<T> left(left_, x.size);
    const Temporary<T> right(right_, x.size);
    f().template do_slope<T>({space.data(), x}, Side::Left, {left.data(), x});
    if (!f().is_smooth())
      f().template do_slope<T>({space.data(), x}, Side::Right, {right.data(), x});
    const auto careful = [cancels, slope, mu = mu_](auto v, auto p, auto lower, auto upper) {
      return select(cancels(v, p), envelope_slope(v, p, mu, lower, upper).first, slope(v, p));
    };
    transform(out, careful, x, space.data(), left.data(),
              f().is_smooth() ? left.data() : right.data());
    return value;
  }

  template <class T>
  double prox_of_conjugate(const Input<T>& x, const View<T>& g, bool with_value) const {
    if (dual_loop_) return (*dual_loop_)(Oracle::Prox, {.slope = 1 / mu_}, x, g.data);
    transform(g, std::divides<>(), x, mu_);
    return prox_of<T>(*dual_, g, {1 / mu_}, g, with_value);
  }

  /// The gradient g is the prox of f*/mu at x/mu, which subtracts nothing from x, however large.
  /// The value is ⟨g, x⟩ − f*(g) − mu ‖g‖²/2.
  template <class T>
  double by_conjugate(const Input<T>& x, const View<T>& g, bool with_value) const {
    const double conjugate = prox_of_conjugate<T>(x, g, with_value);
    const auto term = [half = mu_ / 2](auto v, auto slope) {
      return select(slope == 0, zero_or_nan(v), slope * (v - slope * half));
    };
    return with_value ? sum_of(x, term, g.data) - conjugate : 0;
  }

  /// Writes the z that defines the value at x.
  template <class T>
  double approach(const Input<T>& x, const View<T>& nearest, bool with_value) const {
    const double value = prox_of<T>(f(), x, {mu_}, nearest, with_value);
    if (!with_value) return 0;
    return value + sum_of(
                       x, [](auto v, auto p) { return displacement(v, p) * displacement(v, p); },
                       nearest.data) /
                       (2 * mu_);
  }

  /// Writes the point that is mu / (mu + γ) of the way from `nearest` to x. The value is its
  /// squared distance from `nearest` over 2 mu.
  template <class T>
  double blend(const Input<T>& x, const Input<T>& nearest, Step<T> gamma, const View<T>& out,
               bool with_value) const {
    const auto between = [mu = mu_](auto v, auto p, auto step) {
      const auto offset = displacement(v, p) * (mu / (step + mu));
      return Evaluated<Pack<T>>{offset * offset, p + offset};
    };
    const auto at = [&](auto step) {
      if (with_value) return transform_and_sum(out, between, x, nearest, step) / (2 * mu_);
      transform(out, [between](auto... v) { return between(v...).point; }, x, nearest, step);
      return 0.0;
    };
    // A number for the step keeps the division out of the loop.
    return gamma.is_scalar() ? at(gamma.rounded()) : at(gamma.entries);
  }

  double mu_;
  /// Whether f can tell the slopes of its terms, and they say more than the quotient does.
  bool has_slopes_;
  std::optional<AnyFunction> dual_;
  /// Its loop, if it is a box.
  std::optional<FramedLoop> dual_loop_;
  Workspace total_;
  Workspace nearest_;
  Workspace left_;
  Workspace right_;
};

}  // namespace proxbase
