#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct NormL1NonnegRule {
  static constexpr bool kPiecewiseLinear = true;

  double lam;

  template <Real V>
  Interval<V> domain(V /*x*/, V /*weight*/) const {
    return {0, kInfinity};
  }

  template <Real V>
  V value(V x, V weight) const {
    return weigh(lam * weight, x);
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    return max(x - gamma * (lam * weight), 0);
  }

  template <Real V>
  Interval<V> slopes(V /*x*/, V weight) const {
    return {lam * weight, lam * weight};
  }
};

/// The penalty of the nonnegative lasso, lam Σ wᵢ xᵢ on x ≥ 0 and infinite elsewhere.
///
/// Its prox is max(x − γ lam w, 0). lam ≥ 0; an entry of zero weight must still be nonnegative.
class NormL1Nonneg : public Penalty<NormL1Nonneg, NormL1NonnegRule> {
 public:
  explicit NormL1Nonneg(double lam = 1, const Parameter& weights = {})
      : Penalty("NormL1Nonneg", {.convex = true, .homogeneous = true}, {lam}, lam, weights) {
    require("lam", lam, kNonnegative);
  }
};

}  // namespace proxbase
