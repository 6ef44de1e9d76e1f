#pragma once

// A complex array is also a real one in C order with a last axis of two: its pairs. Functions and
// solvers do their real work on those, under the inner product Re⟨·, ·⟩.

#include <complex>

#include "proxbase/core/array/parameter.hpp"

namespace proxbase {

template <class X>
concept ComplexArray = Array<X> && requires(ScalarIn<X> z) { z.imag(); };

inline Shape with_pairs(Shape shape) {
  shape.push_back(2);
  return shape;
}

inline Shape without_pairs(const Shape& pairs) {
  Shape shape;
  for (int axis = 0; axis + 1 < pairs.rank(); ++axis) shape.push_back(pairs[axis]);
  return shape;
}

/// A parameter that may be complex. As a Parameter it is the real part.
class ComplexParameter : public Parameter {
 public:
  ComplexParameter() = default;

  // NOLINTBEGIN(google-explicit-constructor): callers pass numbers and arrays as they hold them
  ComplexParameter(Parameter real) : Parameter(std::move(real)) {}
  ComplexParameter(double value) : Parameter(value) {}
  ComplexParameter(std::initializer_list<double> values) : Parameter(values) {}
  ComplexParameter(std::complex<double> value) : Parameter(value.real()), imag_(value.imag()) {}

  template <Array X>
  ComplexParameter(const X& values) : Parameter(part_of(values, 0)) {
    if constexpr (ComplexArray<X>) imag_ = part_of(values, 1);
  }
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool is_complex() const { return imag_.is_given(); }
  [[nodiscard]] const Parameter& imag() const { return imag_; }

  /// The parameter that meets the pairs of x.
  [[nodiscard]] PROXBASE_NOINLINE Parameter pairs() const {
    if (!is_complex() && is_uniform() && scalar() == 0 && shape().rank() == 0) return *this;
    std::vector<double> both(2 * values().size());
    for (Index i = 0; i < std::ssize(values()); ++i) {
      both[2 * i] = values()[i];
      both[2 * i + 1] = imag_.at(i, shape());
    }
    return {with_pairs(shape()), std::move(both)};
  }

 private:
  template <class X>
  static Parameter part_of(const X& values, [[maybe_unused]] Index part) {
    if constexpr (ComplexArray<X>) {
      using T = typename ScalarIn<X>::value_type;
      const auto& source = stored(values);
      const auto array = strided(source);
      Strided<const T> parts{reinterpret_cast<const T*>(array.data) + part, array.shape};
      for (int axis = 0; axis < array.shape.rank(); ++axis)
        parts.strides[axis] = 2 * array.strides[axis];
      return parts;
    } else {
      return values;
    }
  }

  Parameter imag_;
};

/// A real parameter that acts alike on both numbers of a pair.
inline Parameter on_both_parts(const Parameter& p) {
  if (p.shape().rank() == 0) return p;
  Shape shape = p.shape();
  shape.push_back(1);
  return {shape, {p.values().begin(), p.values().end()}};
}

}  // namespace proxbase
