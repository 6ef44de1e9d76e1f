#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/calculus/wrapper.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// lam times the Euclidean distance from x to a convex set C.
///
/// Its prox moves x towards its projection by at most γ lam. lam ≥ 0.
template <FunctionType Set>
class Distance : public Function<Distance<Set>> {
 public:
  explicit Distance(Set C, double lam = 1)
      : Function<Distance>("Distance", {}),
        set_(std::move(C)),
        lam_(this->require("lam", lam, kNonnegative)) {
    this->expect(set_.is_indicator() && set_.is_convex() && set_.is_proximable(), "C", set_,
                 "a convex set with a projection");
    this->declare_arguments_of(set_);
    this->declare_part(set_);
    this->declare_properties(
        {.nondecreasing = set_.preserves_zeros(), .cost = set_.traits().cost + 2});
    this->keep(set_, {&Traits::proximable, &Traits::convex, &Traits::permutation_invariant,
                      &Traits::sign_invariant, &Traits::homogeneous, &Traits::of_singular_values,
                      &Traits::takes_tuples, &Traits::differentiable_prox});
  }

  [[nodiscard]] const Set& C() const { return set_; }
  [[nodiscard]] double lam() const { return lam_; }

  void check(const Layout& x) const { set_.check(x); }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return weigh(lam_, distance_to<T>(x, nullptr));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    T* const nearest = nearest_.take<T>(x.size);
    const double distance = distance_to(x, nearest);
    const double left = shrink(distance, gamma.scalar * lam_);
    transform(
        out, [](auto v, auto p, auto share) { return multiply_add(displacement(v, p), share, p); },
        x, nearest, left == 0 ? 0 : left / distance);
    return lam_ * left;
  }

  /// The prox is the projection plus the offset from it, shortened.
  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const View<T> sideways(nearest_.take<T>(x.size), x);
    const double distance = distance_to(x, sideways.data);
    const View<T> offset(offset_.take<T>(x.size), x);
    transform(offset, kDisplacement, x, sideways);
    const double left = shrink(distance, gamma.scalar * lam_);
    set_.do_prox_jvp(x, v, Step<T>{}, sideways);
    combine<T>(out, 1, v, -1, sideways);
    radial_derivative<T>(offset, out, distance, left == 0 ? lam_ == 0 : left / distance,
                         left > 0 || lam_ == 0, out);
    combine<T>(out, 1, out, 1, sideways);
  }

 private:
  static constexpr auto kDisplacement = [](auto v, auto p) { return displacement(v, p); };

  /// Writes the projection to `nearest`, unless that is null.
  template <class T>
  double distance_to(const View<const T>& x, T* nearest) const {
    const auto of_block = [&](Index first, Index count) {
      const View<const T> block = x.part(first, count);
      const Temporary<T> space(offset_, count);
      const View<T> projection(nearest ? nearest + first : space.data(), block);
      set_.do_prox(block, Step<T>{}, projection);
      const double squares =
          sum_of(block, [](auto v, auto p) { return (v - p) * (v - p); }, projection.data);
      if (is_safe_square<T>(squares)) return std::sqrt(squares);
      const View<T> offset(space.data(), block);
      transform(offset, kDisplacement, block, projection);
      return norm_l2<T>(offset);
    };
    if (!set_.works_in_blocks()) return of_block(0, x.size);
    return reduce_blocks<double>(
        x.size, this->traits().cost, of_block,
        +[](double a, double b) { return std::isnan(a + b) ? kNaN : std::hypot(a, b); });
  }

  Set set_;
  double lam_;
  Workspace nearest_;
  Workspace offset_;
};

}  // namespace proxbase
