#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/function.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// A function that depends on the order of the entries of a vector.
template <class Derived>
class Ordered : public Function<Derived> {
 public:
  void check(const Layout& x) const {
    if (x.shape.rank() != 1) {
      fail(this->name(), "x must be a vector, got shape ", x.shape,
           "; FiberSum applies a function along an axis");
    }
    this->check_shape(x.shape);
  }

 protected:
  Ordered(std::string_view name, const Traits& traits) : Function<Derived>(name, traits) {
    Traits& all = this->declared_traits();
    all.proximable = all.convex = all.homogeneous = true;
    all.cost = 20;
  }
};

/// The sum of op(xᵢ₊₁ − xᵢ) over a vector; NaN if its only entry is.
template <class T, class Op>
double sum_of_differences(const View<const T>& x, Op op) {
  if (x.size < 2) return indicator_at_projection<T>(x);
  return sum_of(x.part(1, x.size - 1), [op](auto next, auto v) { return op(next - v); }, x.data);
}

}  // namespace proxbase
