#pragma once

#include "proxbase/algorithms/wright_omega.hpp"
#include "proxbase/separable/separable.hpp"

namespace proxbase {

/// x times a logarithm, which is 0 where that is of 0.
template <Real V>
V times_log(V x, V logarithm) {
  return select(logarithm == -kInfinity, 0, x * logarithm);
}

struct NegEntropyRule {
  static constexpr double kCost = 20;

  double lam;

  template <Real V>
  Interval<V> domain(V /*x*/) const {
    return {0, kInfinity};
  }

  template <Real V>
  V value(V x) const {
    return lam * times_log(x, log(x));
  }

  template <Real V>
  Evaluated<V> value_and_prox(V x, V gamma) const {
    const auto [z, log_ratio] = scaled_wright_omega(x, gamma * lam, 1 / std::numbers::e);
    return {lam * times_log(z, log_ratio - 1), z};
  }

  template <Real V>
  V curvature(V x) const {
    return lam / x;
  }

  template <Real V>
  auto is_kink(V x) const {
    return x == 0;
  }

  template <Real V>
  Interval<V> slopes(V x) const {
    const V slope = lam * (log(x) + 1);
    return {slope, slope};
  }
};

/// The negative entropy, lam Σ xᵢ log xᵢ on x ≥ 0 and infinite elsewhere.
///
/// Its prox comes from Wright's omega function and is accurate for any step. lam > 0.
class NegEntropy : public Separable<NegEntropy, NegEntropyRule> {
 public:
  explicit NegEntropy(double lam = 1) : Separable("NegEntropy", {.convex = true}, {lam}) {
    require("lam", lam, kPositive);
  }

  [[nodiscard]] double lam() const { return rule().lam; }
};

}  // namespace proxbase
