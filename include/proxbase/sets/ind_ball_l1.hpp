#pragma once

#include "proxbase/algorithms/level.hpp"
#include "proxbase/separable/rule.hpp"
#include "proxbase/sets/ball.hpp"

namespace proxbase {

/// The indicator of the ℓ1 ball, Σ |xᵢ| ≤ r.
///
/// Its prox soft-thresholds a point outside onto the boundary, in linear time. r ≥ 0.
class IndBallL1 : public Ball<IndBallL1> {
 public:
  explicit IndBallL1(double r = 1)
      : Ball("IndBallL1", {.convex = true, .sign_invariant = true}, r) {}

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return within<T>(norm_l1<T>(x) - r(), slack * static_cast<double>(x.size));
  }

  template <class T>
  double do_value_and_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    const Level level = find_level(x, Magnitude(), r(), 0, workspace_);
    transform(
        out, [level](auto v) { return thresholded(v, abs(v) < level.pivot, level.excess(abs(v))); },
        x);
    return zero_or_nan(level.pivot);
  }

 private:
  Workspace workspace_;
};

}  // namespace proxbase
