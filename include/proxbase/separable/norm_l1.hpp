#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct NormL1Rule {
  static constexpr bool kPiecewiseLinear = true;

  double lam;

  template <Real V>
  V value(V x, V weight) const {
    return weigh(lam * weight, abs(x));
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    return shrink(x, gamma * (lam * weight));
  }

  template <Real V>
  auto is_kink(V x, V weight) const {
    return x == 0 && lam * weight > 0;
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    return even_slopes(x, lam * weight);
  }
};

/// The weighted ℓ1 norm, lam Σ wᵢ |xᵢ|.
///
/// Its prox is soft thresholding. lam ≥ 0; a zero weight leaves an entry free, as for an intercept,
/// and an infinite one pins it at zero.
class NormL1 : public Penalty<NormL1, NormL1Rule> {
 public:
  explicit NormL1(double lam = 1, const Parameter& weights = {})
      : Penalty("NormL1", {.convex = true, .homogeneous = true}, {lam}, weights) {}
};

}  // namespace proxbase
