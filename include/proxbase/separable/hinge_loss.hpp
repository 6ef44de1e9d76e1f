#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct HingeLossRule {
  static constexpr bool kPiecewiseLinear = true;

  /// Labels of ±1 are their own reciprocals, which saves a division.
  bool unit_labels;

  template <Real V>
  V kink(V label) const {
    return unit_labels ? label : 1 / label;
  }

  template <Real V>
  V value(V x, V label, V weight) const {
    return weigh(weight, max(multiply_add(-label, x, 1), 0));
  }

  template <Real V>
  V prox(V x, V gamma, V label, V weight) const {
    const V move = gamma * weight * label;
    return min(max(x + min(move, 0), kink(label)), x + max(move, 0));
  }

  template <Real V>
  Interval<V> slopes(V x, V label, V weight) const {
    return slopes_around(x, kink(label), min(-label * weight, 0), max(-label * weight, 0));
  }
};

/// The hinge loss, Σ wᵢ max(0, 1 − yᵢ xᵢ).
///
/// The labels y are nonzero, usually ±1. Without them, x holds the margins.
class HingeLoss : public Separable<HingeLoss, HingeLossRule, Parameter, Parameter> {
 public:
  explicit HingeLoss(const Parameter& y = {}, const Parameter& weights = {})
      : Separable("HingeLoss", {.convex = true},
                  {y.otherwise(1).all([](double v) { return abs(v) == 1; })}, y.otherwise(1),
                  weights.otherwise(1)) {
    require("y", this->y(), {"finite and nonzero (labels are ±1, not 0 and 1)", [](double v) {
                               return std::isfinite(v) && v != 0;
                             }});
    require("weights", this->weights(), kNonnegative);
  }

  [[nodiscard]] const Parameter& y() const { return field<0>(); }
  [[nodiscard]] const Parameter& weights() const { return field<1>(); }
};

}  // namespace proxbase
