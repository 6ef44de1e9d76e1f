#pragma once

#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// f of the singular values of a matrix.
///
/// Its prox applies that of f to the singular values. f must have a prox and must not depend on the
/// order of its entries. Unless f is separable and convex, its prox must keep them nonnegative.
template <FunctionType F>
class SingularValue : public spectral::OfSingularValues<SingularValue<F>, F> {
  using Base = spectral::OfSingularValues<SingularValue, F>;

 public:
  explicit SingularValue(F f) : Base("SingularValue", std::move(f)) {
    // A convex f must also grow with each value: the matrices with all values in [1, 2] are no
    // convex set. It does if it is even, or least at zero term by term, or a support function.
    const F& inner = this->f();
    const bool is_support =
        inner.is_homogeneous() && !inner.is_indicator() && !inner.is_separable();
    this->declared_traits().convex &=
        inner.is_sign_invariant() || inner.preserves_zeros() || is_support;
  }

  template <class T>
  double prox_of_values(View<T> values, Step<T> gamma, bool with_value) const {
    const double rounding = values.size > 0 ? 16 * kEpsilon<T> * values[0] : 0;
    const double value = Base::prox_of_values(values, gamma, with_value);
    T least = 0;
    for (T& each : values) {
      least = min(least, each);
      each = max(each, 0);
    }
    if (least >= -rounding) return value;

    // A convex term is least on t ≥ 0 at the clipped point, but no other function need be.
    const F& inner = this->f();
    if (!inner.is_separable() || !inner.is_convex()) {
      fail(this->name(), "the prox of f must keep singular values nonnegative, but ", inner.name(),
           " gave ", least);
    }
    return with_value ? inner.template do_value<T>(values, 0) : 0;
  }
};

}  // namespace proxbase
