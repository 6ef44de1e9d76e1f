#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// f((X + Xᵀ)/2), for an f that is infinite at any other matrix and symmetrizes in its prox. The
/// conjugate of a function of eigenvalues is of this kind: it ignores the antisymmetric part.
template <FunctionType F>
class OfSymmetricPart : public Wrapper<OfSymmetricPart<F>, F, Function> {
 public:
  explicit OfSymmetricPart(const F& f) : Wrapper<OfSymmetricPart, F, Function>("Conjugate", f) {
    this->declare_properties({.proximable = true, .convex = true});
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return this->f().template do_value<T>(part(x, 1), slack + 2 * kEpsilon<T> * norm_linf<T>(x));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    const View<T> antisymmetric = part(x, -1);
    const double value = prox_of<T>(this->f(), x, gamma, out, with_value);
    combine<T>(out, 1, out, 1, antisymmetric);
    return value;
  }

 private:
  template <class T>
  View<T> part(const View<const T>& x, Like<T> sign) const {
    const View<T> result(part_.take<T>(x.size), x);
    const Index p = x.shape()[0];
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j < p; ++j) result[i * p + j] = (x[i * p + j] + sign * x[j * p + i]) / 2;
    }
    return result;
  }

  Workspace part_;
};

}  // namespace proxbase
