#pragma once

#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct ElasticNetRule {
  NormL1Rule lasso;
  double ridge;

  template <Real V>
  V value(V x, V weight, V ridge_weight) const {
    return lasso.value(x, weight) + weigh(ridge_weight * (ridge / 2), x * x);
  }

  template <Real V>
  V prox(V x, V gamma, V weight, V ridge_weight) const {
    return lasso.prox(x, gamma, weight) * (1 / (1 + gamma * (ridge_weight * ridge)));
  }

  template <Real V>
  V curvature(V /*x*/, V /*weight*/, V ridge_weight) const {
    return ridge_weight * ridge;
  }

  template <Real V>
  Interval<V> slopes(V x, V weight, V ridge_weight) const {
    return even_slopes(x, lasso.lam * weight + weigh(ridge_weight * ridge, abs(x)));
  }
};

/// The elastic net, lam1 Σ wᵢ |xᵢ| + (lam2 / 2) Σ vᵢ xᵢ², for the `weights` w and the
/// `ridge_weights` v.
///
/// Its prox is soft thresholding divided by 1 + γ lam2 vᵢ. lam1, lam2 ≥ 0; an entry is free where
/// both its weights are zero.
class ElasticNet : public Penalty<ElasticNet, ElasticNetRule, Parameter> {
 public:
  ElasticNet(double lam1, double lam2, const Parameter& weights = {},
             const Parameter& ridge_weights = {})
      : Penalty("ElasticNet", {.convex = true, .sign_invariant = true, .homogeneous = lam2 == 0},
                {{lam1}, lam2}, lam1, weights, ridge_weights.otherwise(1)) {
    require("lam1", lam1, kNonnegative);
    require("lam2", lam2, kNonnegative);
    require("ridge_weights", ridge_weights, kNonnegative);
  }

  [[nodiscard]] double lam1() const { return rule().lasso.lam; }
  [[nodiscard]] double lam2() const { return rule().ridge; }
  [[nodiscard]] const Parameter& ridge_weights() const { return field<1>(); }
};

}  // namespace proxbase
