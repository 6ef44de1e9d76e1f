#pragma once

#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct ElasticNetRule {
  NormL1Rule lasso;
  double ridge;

  template <Real V>
  V value(V x, V weight) const {
    return lasso.value(x, weight) + weigh(V(ridge / 2), x * x);
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    return lasso.prox(x, gamma, weight) * (1 / (1 + gamma * ridge));
  }

  template <Real V>
  V curvature(V /*x*/, V /*weight*/) const {
    return ridge;
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    return even_slopes(x, lasso.lam * weight + ridge * abs(x));
  }
};

/// The elastic net, lam1 Σ wᵢ |xᵢ| + (lam2 / 2) ‖x‖².
///
/// Its prox is soft thresholding divided by 1 + γ lam2. lam1, lam2 ≥ 0; the weights act on the ℓ1
/// term alone.
class ElasticNet : public Penalty<ElasticNet, ElasticNetRule> {
 public:
  ElasticNet(double lam1, double lam2, const Parameter& weights = {})
      : Penalty("ElasticNet", {.convex = true, .sign_invariant = true, .homogeneous = lam2 == 0},
                {{lam1}, lam2}, lam1, weights) {
    require("lam1", lam1, kNonnegative);
    require("lam2", lam2, kNonnegative);
  }

  [[nodiscard]] double lam1() const { return rule().lasso.lam; }
  [[nodiscard]] double lam2() const { return rule().ridge; }
};

}  // namespace proxbase
