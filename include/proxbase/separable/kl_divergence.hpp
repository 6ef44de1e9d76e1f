#pragma once

#include "proxbase/separable/neg_entropy.hpp"
#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct KLDivergenceRule {
  static constexpr double kCost = 20;

  double lam;

  template <Real V>
  Interval<V> domain(V /*x*/, V /*q*/) const {
    return {0, kInfinity};
  }

  template <Real V>
  V value(V x, V q) const {
    return divergence(x, q, log(x / q));
  }

  template <Real V>
  Evaluated<V> value_and_prox(V x, V gamma, V q) const {
    const auto [z, log_ratio] = scaled_wright_omega(x, gamma * lam, q);
    return {divergence(z, q, log_ratio), z};
  }

  template <Real V>
  V divergence(V x, V q, V log_ratio) const {
    return lam * select(x == kInfinity, x, max(times_log(x, log_ratio) - (x - q), 0));
  }

  template <Real V>
  V curvature(V x, V /*q*/) const {
    return lam / x;
  }

  template <Real V>
  auto is_kink(V x, V /*q*/) const {
    return x == 0;
  }

  template <Real V>
  Interval<V> slopes(V x, V q) const {
    const V slope = lam * log(x / q);
    return {slope, slope};
  }
};

/// The Kullback–Leibler divergence, lam Σ (xᵢ log(xᵢ / qᵢ) − xᵢ + qᵢ) on x ≥ 0 and infinite
/// elsewhere.
///
/// Its prox comes from Wright's omega function and is accurate for any step. q > 0, lam > 0.
class KLDivergence : public Separable<KLDivergence, KLDivergenceRule, Parameter> {
 public:
  explicit KLDivergence(const Parameter& q, double lam = 1)
      : Separable("KLDivergence", {.convex = true}, {lam}, q) {
    require("q", q, kPositive);
    require("lam", lam, kPositive);
  }

  [[nodiscard]] const Parameter& q() const { return field<0>(); }
  [[nodiscard]] double lam() const { return rule().lam; }
};

}  // namespace proxbase
