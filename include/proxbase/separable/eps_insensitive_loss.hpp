#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct EpsInsensitiveLossRule {
  static constexpr bool kPiecewiseLinear = true;

  double eps;

  template <Real V>
  V value(V x, V weight) const {
    return weigh(weight, max(abs(x) - eps, 0));
  }

  template <Real V>
  Evaluated<V> value_and_prox(V x, V gamma, V weight) const {
    const V beyond = max(abs(x) - (gamma * weight + eps), 0);
    return {weigh(weight, beyond), with_sign_of(x, min(abs(x), eps) + beyond)};
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    const auto [inward, outward] = slopes_around(abs(x), eps, 0, weight);
    return even_slopes(x, inward, outward);
  }
};

/// The loss of support vector regression, Σ wᵢ max(0, |xᵢ| − eps), of residuals x.
///
/// Its prox moves each entry towards [−eps, eps] by at most γ w. eps ≥ 0.
class EpsInsensitiveLoss : public Weighted<EpsInsensitiveLoss, EpsInsensitiveLossRule> {
 public:
  static constexpr bool kOmitsNothing = true;

  explicit EpsInsensitiveLoss(double eps, const Parameter& weights = {})
      : Weighted("EpsInsensitiveLoss",
                 {.convex = true,
                  .preserves_zeros = true,
                  .sign_invariant = true,
                  .homogeneous = eps == 0},
                 {eps}, weights) {
    require("eps", eps, kNonnegative);
  }

  [[nodiscard]] double eps() const { return rule().eps; }
};

}  // namespace proxbase
