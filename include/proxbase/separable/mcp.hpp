#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct MCPRule {
  double lam;
  double a;

  template <Real V>
  V value(V x, V weight) const {
    const V level = lam * weight;
    const V t = min(abs(x), a * level);
    return t * multiply_add(t, -0.5 / a, level);
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    // Firm thresholding while the problem is convex, and hard thresholding from γ = a on.
    const V level = lam * weight;
    const auto convex = gamma < a;
    const V threshold = level * select(convex, gamma, sqrt(gamma * a));
    const V shift = level * select(convex, gamma, 0);
    const V stretch = select(convex, a / (a - gamma), 1);
    const V t = abs(x);
    return thresholded(x, t <= threshold, min(t, (t - shift) * stretch));
  }

  template <Real V>
  auto is_curved(V x, V weight) const {
    return abs(x) < a * lam * weight;
  }
  [[nodiscard]] double curvature() const { return -1 / a; }

  template <Real V>
  auto is_kink(V x, V weight) const {
    return x == 0 && lam * weight > 0;
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    return even_slopes(x, max(lam * weight - abs(x) / a, 0));
  }
};

/// The minimax concave penalty: with l = lam wᵢ, l |t| − t² / (2a) up to |t| = a l, and constant
/// beyond.
///
/// Its prox is the global minimizer at every step: firm thresholding for γ < a. lam ≥ 0, a > 0.
class MCP : public Penalty<MCP, MCPRule> {
 public:
  explicit MCP(double lam, double a = 3, const Parameter& weights = {})
      : Penalty("MCP", {.folded_concave = true}, {lam, a}, weights) {
    require("a", a, kPositive);
  }

  [[nodiscard]] double a() const { return rule().a; }
};

}  // namespace proxbase
