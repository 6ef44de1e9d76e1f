#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// f(a ⊙ x + b), for a number a or a separable f.
///
/// Its prox is that of f at a ⊙ x + b with the step γ a², mapped back. No entry of a is zero.
template <FunctionType F>
class PrecomposeDiagonal : public Wrapper<PrecomposeDiagonal<F>, F> {
 public:
  PrecomposeDiagonal(const F& f, const Parameter& a, const Parameter& b = 0.0)
      : Wrapper<PrecomposeDiagonal, F>("PrecomposeDiagonal", f),
        a_(this->require(
            "a", a, {"finite and not zero", [](double v) { return std::isfinite(v) && v != 0; }})),
        b_(this->require("b", b, kFinite)) {
    const Traits& inner = f.traits();
    this->expect(a.is_uniform() || (inner.separable && inner.many_steps), "f", f,
                 "separable when a is an array");
    const bool linear = largest_magnitude(b) == 0;
    if (linear) this->declare_groups_of(f);
    this->declare_properties(
        {.smooth = inner.smooth,
         .proximable = inner.proximable,
         .separable = inner.separable,
         .convex = inner.convex,
         .indicator = inner.indicator,
         .preserves_zeros = inner.preserves_zeros && linear,
         .permutation_invariant = inner.permutation_invariant && a.is_uniform() && b.is_uniform(),
         .sign_invariant = inner.sign_invariant && linear,
         .homogeneous = inner.homogeneous && linear,
         .of_singular_values = inner.of_singular_values && linear && a.is_uniform(),
         .nondecreasing = f.is_nondecreasing() && linear && a.all(kPositive.holds),
         .many_steps = inner.many_steps && (linear || !f.coordinate_groups()),
         .takes_tuples = inner.takes_tuples,
         .sloped = inner.sloped,
         .differentiable_prox = inner.differentiable_prox});
  }

  using Wrapper<PrecomposeDiagonal, F>::f;
  [[nodiscard]] const Parameter& a() const { return a_; }
  [[nodiscard]] const Parameter& b() const { return b_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const Temporary<T> space(other_, x.size);
    return f().do_value(image(x, space.data()), stretch_ * slack + 4 * kEpsilon<T> * reach_);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    const Temporary<T> space(other_, x.size);
    const double value = this->with_steps(
        x, gamma, kTimesSquare,
        [&](Step<T> step) {
          return prox_of<T>(f(), image(x, space.data()), step, out, with_value);
        },
        a_);
    transform(out, [](auto z, auto a, auto b) { return (z - b) / a; }, out, a_, b_);
    return value;
  }

  /// The factors a and 1/a cancel, since the derivative is diagonal unless a is a number.
  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const Temporary<T> space(other_, x.size);
    this->with_steps(
        x, gamma, kTimesSquare,
        [&](Step<T> step) { f().do_prox_jvp(image(x, space.data()), v, step, out); }, a_);
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    const Temporary<T> space(other_, x.size);
    const double value = gradient_of<T>(f(), image(x, space.data()), out, with_value);
    transform(out, std::multiplies<>(), out, a_);
    return value;
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    f().do_gradient_entries(image(x, other_.take<T>(x.size)), out);
    transform(out, std::multiplies<>(), out, a_);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    f().do_hessian_vec(image(x, other_.take<T>(x.size)), v, out);
    transform(out, kTimesSquare, out, a_);
  }

  /// A negative a swaps left and right.
  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    const Temporary<T> opposite(other_, x.size);
    f().template do_slope<T>(image(x, out.data), side == Side::Left ? Side::Right : Side::Left,
                             {opposite.data(), x});
    f().template do_slope<T>(out, side, out);
    transform(
        out, [](auto same, auto other, auto a) { return a * select(a > 0, same, other); }, out,
        opposite.data(), a_);
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    f().do_curvature(image(x, out.data), out);
    transform(out, kTimesSquare, out, a_);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    if (this->is_separable()) return Function<PrecomposeDiagonal>::do_kkt_violation(g, out);
    const View<T> reduced(other_.take<T>(g.size), g);
    transform(reduced, std::divides<>(), g, a_);
    f().template do_kkt_violation<T>(reduced, out);
    this->scale_coordinates(g, stretch_, out);
  }

  [[nodiscard]] double do_lipschitz() const { return kTimesSquare(f().do_lipschitz(), stretch_); }

  void do_coordinate_lipschitz(View<double> out) const {
    f().do_coordinate_lipschitz(out);
    transform(out, kTimesSquare, out, a_);
  }

  [[nodiscard]] PrecomposeDiagonal<Restricted<F>> do_restrict(const Entries& kept) const {
    if (reach_ > 0 && !this->is_separable()) this->lacks("restrict, since f is not separable");
    return {f().do_restrict(kept), a_.take(kept), b_.take(kept)};
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return reach_ > 0 ? Function<PrecomposeDiagonal>::do_omitted_terms(kept)
                      : f().do_omitted_terms(kept);
  }

 private:
  static constexpr auto kTimesSquare = [](auto v, auto a) { return v * a * a; };

  template <class T>
  View<const T> image(const View<const T>& x, T* space) const {
    transform(
        View<T>(space, x), [](auto v, auto a, auto b) { return multiply_add(v, a, b); }, x, a_, b_);
    return {space, x};
  }

  Parameter a_;
  Parameter b_;
  double stretch_ = largest_magnitude(a_);
  double reach_ = largest_magnitude(b_);
  Workspace other_;
};

}  // namespace proxbase
