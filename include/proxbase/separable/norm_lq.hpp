#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

/// For t = |x|, the nonzero candidate of the prox is s t, where s + kappa s^(q − 1) = 1 and
/// kappa = γ lam w q t^(q − 2). It beats zero when kappa is below a bound that depends on q alone.
struct NormLqRule {
  static constexpr double kCost = 30;

  NormLqRule(double lam, double q)
      : lam(lam),
        q(q),
        least_s((2 - 2 * q) / (2 - q)),
        most_kappa(q / (2 - q) * std::pow(least_s, 1 - q)) {}

  template <Real V>
  V value(V x, V weight) const {
    return weigh(lam * weight, fractional_power(abs(x), q));
  }

  template <Real V>
  Evaluated<V> value_and_prox(V x, V gamma, V weight) const {
    const V t = abs(x);
    const V level = lam * weight;
    const V power = fractional_power(t, q);
    const V kappa = select(t < kInfinity, (gamma * level * q / t) * (power / t), zero_or_nan(x));
    // An exact tie goes to zero, whichever way kappa was rounded.
    const auto wins = kappa < most_kappa * (1 - 4 * kEpsilon<V>);
    const auto [s_to_q, s] = solve(select(wins, kappa, 0));
    return {select(wins, weigh(level, power * s_to_q), zero_or_nan(x)),
            select(wins, x * s, zero_or_nan(x))};
  }

  template <Real V>
  V curvature(V x, V weight) const {
    return -weigh(lam * weight,
                  select(x == 0, kInfinity, q * (1 - q) * fractional_power(abs(x), q) / x / x));
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    const V t = abs(x);
    const V slope = select(t == 0, kInfinity, q * fractional_power(t, q) / t);
    return even_slopes(x, weigh(lam * weight, slope));
  }

  double lam;
  double q;
  double least_s;
  double most_kappa;

 private:
  /// s and s^q by Halley's iteration, from the parabola that is right at both ends of the range.
  template <Real V>
  Evaluated<V> solve(V kappa) const {
    constexpr int kMostIterations = 12;
    const double converged =
        std::same_as<typename ScalarOf<V>::type, float> ? 2e-3 : 3e-6;  // ∛ε / 2
    const double quadratic = ((1 - least_s) / most_kappa - 1) / most_kappa;
    V s = max(polynomial(kappa, 1, -1, -quadratic), least_s);
    V s_to_q = 1;
    auto moving = s > 0;
    for (int i = 0; i < kMostIterations && any(moving); ++i) {
      const V power = fractional_power(s, q);
      // The residual and its first two derivatives in the relative change of s, all times s.
      const V pull = kappa * power;
      const V residual = multiply_add(s, s - 1, pull);
      const V first = multiply_add(pull, q - 1, s * s);
      const V half_second = pull * ((q - 1) * (q - 2) / 2);
      const V change = residual * first / multiply_add(residual, half_second, -(first * first));
      // A lane that has converged stays put, so that no entry depends on its neighbours.
      s_to_q = select(moving, power * polynomial(change, 1, q, q * (q - 1) / 2), s_to_q);
      s = select(moving, max(multiply_add(s, change, s), least_s), s);
      moving = moving && abs(change) > converged;
    }
    return {s_to_q, s};
  }
};

/// The ℓq penalty, lam Σ wᵢ |xᵢ|^q.
///
/// Its prox is the global minimizer. lam ≥ 0, 0 < q < 1. The slope at zero is infinite, so
/// `kkt_violation` is −∞ and there are no LLA weights.
class NormLq : public Penalty<NormLq, NormLqRule> {
 public:
  NormLq(double lam, double q, const Parameter& weights = {})
      : Penalty("NormLq", {}, {lam, q}, weights) {
    require("q", q, kFraction);
  }

  [[nodiscard]] double q() const { return rule().q; }

  /// It rises infinitely steeply at zero, so the rounding that a wrapper leaves there must not
  /// count.
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return slack > 0 ? terms().penalty_value(x, slack) : Penalty::do_value(x, slack);
  }
};

}  // namespace proxbase
