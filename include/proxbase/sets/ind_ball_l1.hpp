#pragma once

#include "proxbase/algorithms/level_projection.hpp"
#include "proxbase/separable/rule.hpp"
#include "proxbase/sets/ball.hpp"

namespace proxbase {

/// The indicator of the ℓ1 ball, Σ |xᵢ| ≤ r.
///
/// Its prox soft-thresholds a point outside onto the boundary, in linear time. r ≥ 0.
class IndBallL1 : public Ball<IndBallL1> {
 public:
  explicit IndBallL1(double r = 1)
      : Ball("IndBallL1", {.convex = true, .sign_invariant = true, .many_steps = true}, r) {}

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return within<T>(norm_l1<T>(x) - r(), slack * static_cast<double>(x.size));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    return zero_or_nan(projection().apply<T>(x, gamma, out, workspace_.take<T>(x.size)));
  }

  [[nodiscard]] auto value_in_lanes(double slack) const {
    return [this, slack]<class T, Index Length>(const Bundle<T, Length>& x) {
      return within<T>(finite_or_nan(x.sum(Magnitude())) - r(),
                       slack * static_cast<double>(x.length()));
    };
  }

  [[nodiscard]] auto prox_in_lanes(double /*gamma*/) const { return projection(); }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    projection().derivative<T>(x, v, gamma, out, workspace_.take<T>(x.size));
  }

 private:
  [[nodiscard]] LevelProjection<Magnitude> projection() const { return {r(), 0}; }

  Workspace workspace_;
};

}  // namespace proxbase
