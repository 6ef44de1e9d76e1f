#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct BinaryRule {
  static constexpr bool kPiecewiseLinear = true;

  template <Real V>
  auto contains(V x, double slack, V lower, V upper) const {
    const V nearest = prox(x, x, lower, upper);
    const V tolerance = abs(nearest) * std::sqrt(kEpsilon<V>);
    // Two points that are close together must still have a gap between them.
    return abs(x - nearest) <= min(tolerance, (upper - lower) * 0.25 + tolerance * 1e-3) + slack;
  }

  template <Real V>
  V value(V x, V /*lower*/, V /*upper*/) const {
    return zero_or_nan(x);
  }

  template <Real V>
  V prox(V x, V /*gamma*/, V lower, V upper) const {
    return select(x > lower * 0.5 + upper * 0.5, upper, lower) + zero_or_nan(x);
  }

  /// No move is allowed from either point, and from elsewhere one must be made.
  template <Real V>
  Interval<V> slopes(V x, V lower, V upper) const {
    return {select(x == lower || x == upper, -kInfinity, V(kInfinity)), kInfinity};
  }
};

/// The indicator of the arrays whose every entry is `lower` or `upper`, which is not convex.
///
/// Its prox rounds to the nearer, and a tie to `lower`. lower ≤ upper.
class IndBinary : public Separable<IndBinary, BinaryRule, Parameter, Parameter> {
 public:
  explicit IndBinary(const Parameter& lower = 0.0, const Parameter& upper = 1.0)
      : Separable("IndBinary", {.indicator = true}, {}, lower, upper) {
    require("lower", lower, kFinite);
    require("upper", upper, kFinite);
    declared_traits().preserves_zeros = true;
    for (Index i = 0; i < parameter_shape().size(); ++i) {
      const double low = lower.at(i, parameter_shape());
      const double high = upper.at(i, parameter_shape());
      if (low > high) fail(name(), "lower must not exceed upper, got ", low, " > ", high);
      declared_traits().preserves_zeros &= low == 0 || high == 0;
    }
  }

  [[nodiscard]] const Parameter& lower() const { return field<0>(); }
  [[nodiscard]] const Parameter& upper() const { return field<1>(); }
};

}  // namespace proxbase
