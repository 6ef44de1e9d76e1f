#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/calculus/composite.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// lam times the Euclidean distance from x to a convex set C.
///
/// Its prox moves x towards its projection by at most γ lam. lam ≥ 0.
template <FunctionType Set>
class Distance : public Composite<Distance<Set>> {
 public:
  explicit Distance(Set C, double lam = 1)
      : Composite<Distance>("Distance", C.traits()),
        set_(std::move(C)),
        lam_(this->require("lam", lam, kNonnegative)) {
    this->expect(set_.is_indicator() && set_.is_convex() && set_.is_proximable(), "C", set_,
                 "a convex set with a projection");
    this->declare_arguments_of(set_);
    Traits& traits = this->declared_traits();
    traits.indicator = traits.separable = traits.preserves_zeros = traits.many_steps =
        traits.takes_stored_entries = false;
    traits.cost += 2;
  }

  [[nodiscard]] const Set& C() const { return set_; }
  [[nodiscard]] double lam() const { return lam_; }
  [[nodiscard]] Convergence convergence() const { return set_.convergence(); }

  void check(const Layout& x) const { set_.check(x); }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return weigh(lam_, approach(x).distance);
  }

  template <class T>
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out,
                   bool /*with_value*/) const {
    const auto [nearest, offset, distance] = approach(x);
    const double left = shrink(distance, gamma.scalar * lam_);
    combine<T>(out, 1, nearest, left == 0 ? 0 : left / distance, offset);
    return lam_ * left;
  }

  /// The prox is the projection plus the offset from it, shortened.
  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const auto [sideways, offset, distance] = approach(x);
    const double left = shrink(distance, gamma.scalar * lam_);
    set_.do_prox_jvp(x, v, Step<T>{}, sideways);
    combine<T>(out, 1, v, -1, sideways);
    radial_derivative<T>(offset, out, distance, left == 0 ? lam_ == 0 : left / distance,
                         left > 0 || lam_ == 0, out);
    combine<T>(out, 1, out, 1, sideways);
  }

 private:
  template <class T>
  struct Approach {
    View<T> nearest;
    View<T> offset;
    double distance;
  };

  template <class T>
  Approach<T> approach(const View<const T>& x) const {
    const View<T> nearest(workspace_.take<T>(2 * x.size), x);
    const View<T> offset(nearest.end(), x);
    set_.do_prox(x, Step<T>{}, nearest);
    combine<T>(offset, 1, x, -1, nearest);
    return {nearest, offset, norm_l2<T>(offset)};
  }

  Set set_;
  double lam_;
  Workspace workspace_;
};

}  // namespace proxbase
