#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct BerhuRule {
  double lam;
  double knee;

  template <Real V>
  V value(V x, V weight) const {
    return of_magnitude(abs(x), lam * weight);
  }

  template <Real V>
  Evaluated<V> value_and_prox(V x, V gamma, V weight) const {
    const V threshold = gamma * (lam * weight);
    const V t = clamp(abs(x) - threshold, 0, abs(x) * (knee / (knee + threshold)));
    return {of_magnitude(t, lam * weight), with_sign_of(x, t)};
  }

  template <Real V>
  V of_magnitude(V t, V level) const {
    const V beyond = max(t - knee, 0);
    return weigh(level, multiply_add(beyond, beyond * (0.5 / knee), t));
  }

  template <Real V>
  V curvature(V x, V weight) const {
    return select(abs(x) > knee, lam * weight / knee, 0);
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    return even_slopes(x, weigh(lam * weight, max(abs(x) * (1 / knee), 1)));
  }
};

/// The reverse Huber penalty, lam Σ wᵢ b(xᵢ), with b(t) = |t| up to M and (t² + M²) / (2M) beyond.
///
/// Its prox thresholds small entries like the lasso and scales large ones like ridge regression.
/// lam ≥ 0, M > 0.
class Berhu : public Penalty<Berhu, BerhuRule> {
 public:
  Berhu(double lam, double M, const Parameter& weights = {})
      : Penalty("Berhu", {.convex = true}, {lam, M}, weights) {
    require("M", M, kPositive);
  }

  [[nodiscard]] double M() const { return rule().knee; }
};

}  // namespace proxbase
