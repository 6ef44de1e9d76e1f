#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct BoxSupportRule {
  static constexpr bool kPiecewiseLinear = true;

  template <Real V>
  Interval<V> domain(V /*x*/, V lower, V upper) const {
    return {select(lower == -kInfinity, 0, V(-kInfinity)),
            select(upper == kInfinity, 0, V(kInfinity))};
  }

  template <Real V>
  V value(V x, V lower, V upper) const {
    const V slope = select(x > 0, upper, lower);
    return select(x == 0 || slope == 0, zero_or_nan(x), slope * x);
  }

  template <Real V>
  V prox(V x, V gamma, V lower, V upper) const {
    return x - clamp(x, gamma * lower, gamma * upper);
  }

  template <Real V>
  Interval<V> slopes(V x, V lower, V upper) const {
    return slopes_around(x, 0, lower, upper);
  }
};

/// The conjugate of the indicator of a box, Σ max(lowerᵢ xᵢ, upperᵢ xᵢ).
class BoxSupport : public Separable<BoxSupport, BoxSupportRule, Parameter, Parameter> {
 public:
  BoxSupport(const Parameter& lower, const Parameter& upper)
      : Separable("Conjugate", {.convex = true, .homogeneous = true}, {}, lower, upper) {
    declare_parameter("lower", lower.shape());
    declare_parameter("upper", upper.shape());
  }
};

}  // namespace proxbase
