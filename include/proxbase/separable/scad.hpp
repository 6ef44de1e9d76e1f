#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

inline constexpr Requirement kAboveTwo{"finite and above 2",
                                       [](double v) { return v > 2 && v < kInfinity; }};

struct SCADRule {
  double lam;
  double a;

  template <Real V>
  V value(V x, V weight) const {
    const V level = lam * weight;
    const V t = min(abs(x), a * level);
    const V bent = max(t - level, 0);
    return multiply_add(bent * (-0.5 / (a - 1)), bent, level * t);
  }

  template <Real V>
  V prox(V x, V gamma, V weight) const {
    // While the problem is convex, a steeper line leads from soft thresholding up to the identity.
    // From γ = a − 1 on there is a jump instead, where the two cost the same.
    const V level = lam * weight;
    const auto convex = gamma < a - 1;
    const V steepness = select(convex, (a - 1) / (a - 1 - gamma), 0);
    const V offset = level * (steepness * gamma * (-a / (a - 1)));
    const V jump = select(gamma <= a + 1, (gamma + (a + 1)) * 0.5, sqrt(gamma * (a + 1)));
    const V t = abs(x);
    const V soft = t - gamma * level;
    const V shrunk = min(t, max(soft, multiply_add(t, steepness, offset)));
    const V magnitude = select(t <= level * select(convex, a, jump), shrunk, t);
    return thresholded(x, t <= level * min(gamma, jump), magnitude);
  }

  template <Real V>
  auto is_curved(V x, V weight) const {
    return abs(x) > lam * weight && abs(x) < a * lam * weight;
  }
  [[nodiscard]] double curvature() const { return -1 / (a - 1); }

  template <Real V>
  auto is_kink(V x, V weight) const {
    return x == 0 && lam * weight > 0;
  }

  template <Real V>
  Interval<V> slopes(V x, V weight) const {
    const V level = lam * weight;
    return even_slopes(x, clamp((a * level - abs(x)) / (a - 1), 0, level));
  }
};

/// The smoothly clipped absolute deviation: with l = lam wᵢ, l |t| up to |t| = l, then a parabola
/// that levels off at |t| = a l, and (a + 1) l² / 2 beyond.
///
/// Its prox is the global minimizer at every step. lam ≥ 0, a > 2.
class SCAD : public Penalty<SCAD, SCADRule> {
 public:
  explicit SCAD(double lam, double a = 3.7, const Parameter& weights = {})
      : Penalty("SCAD", {.folded_concave = true}, {lam, a}, weights) {
    require("a", a, kAboveTwo);
  }

  [[nodiscard]] double a() const { return rule().a; }
};

}  // namespace proxbase
