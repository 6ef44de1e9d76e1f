#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

inline constexpr Requirement kLowerBound{"a number below +inf",
                                         [](double v) { return v < kInfinity; }};
inline constexpr Requirement kUpperBound{"a number above -inf",
                                         [](double v) { return v > -kInfinity; }};

struct BoxRule {
  static constexpr bool kPiecewiseLinear = true;

  template <Real V>
  Interval<V> domain(V /*x*/, V lower, V upper) const {
    return {lower, upper};
  }

  template <Real V>
  auto contains(V x, double slack, V lower, V upper) const {
    const Interval<V> ends = term::widened<V>({lower, upper}, slack);
    return x >= ends.lower && x <= ends.upper;
  }

  template <Real V>
  V value(V x, V /*lower*/, V /*upper*/) const {
    return zero_or_nan(x);
  }

  template <Real V>
  V prox(V x, V /*gamma*/, V lower, V upper) const {
    return clamp(x, lower, upper);
  }

  template <Real V>
  Interval<V> slopes(V /*x*/, V /*lower*/, V /*upper*/) const {
    return {0, 0};
  }
};

/// What the boxes share.
template <class Derived>
class Box : public Separable<Derived, BoxRule, Parameter, Parameter> {
 public:
  [[nodiscard]] const Parameter& lower() const { return this->template field<0>(); }
  [[nodiscard]] const Parameter& upper() const { return this->template field<1>(); }

 protected:
  Box(std::string_view name, const Parameter& lower, const Parameter& upper)
      : Separable<Derived, BoxRule, Parameter, Parameter>(name, {.convex = true, .indicator = true},
                                                          {}, lower, upper) {
    this->require("lower", lower, kLowerBound);
    this->require("upper", upper, kUpperBound);
    Traits& traits = this->declared_traits();
    traits.preserves_zeros = traits.sign_invariant = traits.homogeneous = true;
    const Shape& shape = this->parameter_shape();
    for (Index i = 0; i < shape.size(); ++i) {
      const double low = lower.at(i, shape);
      const double high = upper.at(i, shape);
      if (low > high)
        fail(this->name(), "the box is empty: lower must not exceed upper, got ", low, " > ", high);
      traits.preserves_zeros &= low <= 0 && high >= 0;
      traits.sign_invariant &= low == -high;
      traits.homogeneous &= (low == 0 || std::isinf(low)) && (high == 0 || std::isinf(high));
    }
  }
};

/// The indicator of the box lower ≤ x ≤ upper.
///
/// Its prox clips x. The bounds are numbers or arrays, and may be infinite.
class IndBox : public Box<IndBox> {
 public:
  IndBox(const Parameter& lower, const Parameter& upper) : Box("IndBox", lower, upper) {}
};

/// The indicator of x ≥ 0.
///
/// Its prox is max(x, 0).
class IndNonnegative : public Box<IndNonnegative> {
 public:
  IndNonnegative() : Box("IndNonnegative", 0.0, kInfinity) {}
};

/// The indicator of the ℓ∞ ball, max |xᵢ| ≤ r.
///
/// Its prox clips x to [−r, r]. r ≥ 0.
class IndBallLinf : public Box<IndBallLinf> {
 public:
  explicit IndBallLinf(double r)
      : Box("IndBallLinf", -kNonnegativeOrInfinite.check("IndBallLinf", "r", r), r) {}

  [[nodiscard]] double r() const { return upper().scalar(); }
};

}  // namespace proxbase
