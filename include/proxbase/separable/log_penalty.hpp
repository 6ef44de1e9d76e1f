#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct LogPenaltyRule {
  static constexpr double kCost = 12;

  double lam;
  double eps;

  template <Real V>
  V value(V x, V weight) const {
    return weigh(lam * weight, log1p(abs(x) * (1 / eps)));
  }

  template <Real V>
  Evaluated<V> value_and_prox(V x, V gamma, V weight) const {
    const V c = gamma * (lam * weight);
    const V t = abs(x);
    // The larger stationary point, NaN if there is none, in a form that holds when eps dwarfs t.
    const V half = (t + eps) * 0.5;
    const V z = t - c / (half + sqrt(multiply_add(half, half, -c)));
    const V penalty = value(z, weight);
    // Where zero is not even a local minimum, rounding must not decide the comparison.
    const auto wins = z > 0 && (c < t * eps || gamma * penalty < z * multiply_add(z, -0.5, t));
    return {select(wins, penalty, zero_or_nan(x)),
            select(wins, with_sign_of(x, z), zero_or_nan(x))};
  }

  template <Real V>
  V curvature(V x, V weight) const {
    return -lam * weight / (abs(x) + eps) / (abs(x) + eps);
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    return even_slopes(x, lam * weight / (abs(x) + eps));
  }
};

/// The log penalty, lam Σ wᵢ log(1 + |xᵢ| / eps).
///
/// Its prox is the global minimizer: zero, or the larger root of a quadratic. lam ≥ 0, eps > 0.
class LogPenalty : public Penalty<LogPenalty, LogPenaltyRule> {
 public:
  LogPenalty(double lam, double eps, const Parameter& weights = {})
      : Penalty("LogPenalty", {.folded_concave = true}, {lam, eps}, weights) {
    require("eps", eps, kPositive);
  }

  [[nodiscard]] double eps() const { return rule().eps; }

  /// It rises steeply, for a small eps, at zero, so the rounding that a wrapper leaves there must
  /// not count.
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return slack > 0 ? terms().penalty_value(x, slack) : Penalty::do_value(x, slack);
  }
};

}  // namespace proxbase
