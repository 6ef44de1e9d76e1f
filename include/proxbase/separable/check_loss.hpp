#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct CheckLossRule {
  static constexpr bool kPiecewiseLinear = true;

  double tau;

  template <Real V>
  V value(V x, V weight) const {
    return weigh(weight, max(tau * x, (tau - 1) * x));
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    const V step = gamma * weight;
    return x - clamp(x, step * (tau - 1), step * tau);
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    return slopes_around(x, 0, weight * (tau - 1), weight * tau);
  }
};

/// The check loss of quantile regression, Σ wᵢ max(tau xᵢ, (tau − 1) xᵢ), of residuals x.
///
/// Its prox is soft thresholding with unequal sides. 0 < tau < 1.
class CheckLoss : public Penalty<CheckLoss, CheckLossRule> {
 public:
  explicit CheckLoss(double tau, const Parameter& weights = {})
      : Penalty("CheckLoss", {.convex = true, .sign_invariant = tau == 0.5, .homogeneous = true},
                {tau}, 1, weights) {
    require("tau", tau, kFraction);
  }

  [[nodiscard]] double tau() const { return rule().tau; }
};

}  // namespace proxbase
