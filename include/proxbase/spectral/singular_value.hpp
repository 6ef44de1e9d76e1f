#pragma once

#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// f of the singular values of a matrix.
///
/// Its prox applies that of f to the singular values. f must have a prox and must not depend on the
/// order of its entries. Unless f is separable and convex, or sums the largest entries, its prox
/// must keep them nonnegative.
template <FunctionType F>
class SingularValue : public spectral::OfSingularValues<SingularValue<F>, F> {
  using Base = spectral::OfSingularValues<SingularValue, F>;

 public:
  explicit SingularValue(F f) : Base("SingularValue", std::move(f)) {
    // A convex f must also grow with each value: the matrices with all values in [1, 2] are no
    // convex set.
    this->declared_traits().convex = this->f().is_nondecreasing();
  }

  template <class T>
  double prox_of_values(View<T> values, Step<T> gamma, bool with_value) const {
    const double rounding = rounding_of<T>(values);
    const double value = Base::prox_of_values(values, gamma, with_value);
    T least = 0;
    for (T& each : values) {
      least = min(least, each);
      each = max(each, 0);
    }
    if (least >= -rounding) return value;

    // Only for these is the clipped point the best among the nonnegative ones.
    const F& inner = this->f();
    if (!(inner.is_separable() && inner.is_convex()) && !inner.traits().submodular) {
      fail(this->name(), "the prox of f must keep singular values nonnegative, but ", inner.name(),
           " gave ", least);
    }
    return with_value ? inner.template do_value<T>(values, 0) : 0;
  }

  /// A value that is clipped at zero stays there.
  template <class T>
  void prox_jvp_of_values(View<const T> values, View<const T> along, Step<T> gamma,
                          View<T> rates) const {
    Base::prox_jvp_of_values(values, along, gamma, rates);
    const View<T> unclipped(unclipped_.take<T>(values.size), values);
    this->f().do_prox(values, gamma, unclipped);
    const double rounding = rounding_of<T>(values);
    for (Index j = 0; j < values.size; ++j) rates[j] = unclipped[j] < -rounding ? 0 : rates[j];
  }

 private:
  template <class T>
  static double rounding_of(const Input<T>& values) {
    return values.size > 0 ? 16 * kEpsilon<T> * values[0] : 0;
  }

  Workspace unclipped_;
};

}  // namespace proxbase
