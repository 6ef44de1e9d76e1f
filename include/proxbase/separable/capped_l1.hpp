#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct CappedL1Rule {
  static constexpr bool kPiecewiseLinear = true;

  double lam;
  double a;

  template <Real V>
  V value(V x, V weight) const {
    return lam * weight * min(abs(x), a);
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    // Soft thresholding, up to the point where it costs as much as leaving x alone.
    const V threshold = gamma * (lam * weight);
    const V midway = multiply_add(threshold, 0.5, a);
    const V squared_jump = select(threshold <= 2 * a, midway * midway, threshold * (2 * a));
    return select(x * x > squared_jump, x, shrink(x, threshold));
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    const auto [inward, outward] = slopes_around(abs(x), a, lam * weight, 0);
    return even_slopes(x, inward, outward);
  }
};

/// The capped ℓ1 penalty, lam Σ wᵢ min(|xᵢ|, a).
///
/// Its prox is the global minimizer: soft thresholding, or x itself. lam ≥ 0, a > 0.
class CappedL1 : public Penalty<CappedL1, CappedL1Rule> {
 public:
  CappedL1(double lam, double a, const Parameter& weights = {})
      : Penalty("CappedL1", {.folded_concave = true}, {lam, a}, weights) {
    require("a", a, kPositive);
  }

  [[nodiscard]] double a() const { return rule().a; }
};

}  // namespace proxbase
