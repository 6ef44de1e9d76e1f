#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

/// The nonnegative root of z² − v z − mu, for mu ≥ 0, without cancellation or overflow.
template <Real V>
V barrier_root(V v, Like<V> mu) {
  const V half = abs(v) * 0.5;
  const V radical = min(sqrt(multiply_add(half, half, mu)), half + sqrt(mu));
  const V larger = half + max(radical, half);
  return select(v < 0, mu / larger, larger);
}

struct NegLogRule {
  static constexpr double kCost = 6;

  double lam;

  template <Real V>
  Interval<V> domain(V /*x*/, V /*weight*/) const {
    return {0, kInfinity};
  }

  template <Real V>
  V value(V x, V weight) const {
    return select(weight == 0, zero_or_nan(x), -lam * weight * log(x));
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    return barrier_root(x, gamma * (lam * weight));
  }

  template <Real V>
  V curvature(V x, V weight) const {
    return weigh(lam * weight, 1 / (x * x));
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    const V slope = -weigh(lam * weight, 1 / abs(x));
    return {slope, slope};
  }
};

/// The log barrier, −lam Σ wᵢ log xᵢ on x > 0 and infinite elsewhere.
///
/// Its prox is the positive root of z² − xz − γ lam w. lam > 0; an entry of zero weight must still
/// be nonnegative.
class NegLog : public Weighted<NegLog, NegLogRule> {
 public:
  explicit NegLog(double lam = 1, const Parameter& weights = {})
      : Weighted("NegLog", {.convex = true}, {lam}, weights) {
    require("lam", lam, kPositive);
  }

  [[nodiscard]] double lam() const { return rule().lam; }
};

}  // namespace proxbase
