#pragma once

#include "proxbase/algorithms/derivatives.hpp"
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
    all.proximable = all.convex = all.homogeneous = all.differentiable_prox = true;
    all.cost = 20;
  }
};

/// The sum of op(xᵢ₊₁ − xᵢ, weights[i]...) over a vector; NaN if its only entry is.
template <class T, class Op, class... Weights>
double sum_of_differences(const View<const T>& x, Op op, const Weights&... weights) {
  if (x.size < 2) return indicator_at_projection<T>(x);
  const Layout differences{{x.size - 1}};
  return sum_of(
      View<const T>(x.data + 1, differences),
      [op](auto next, auto v, auto... rest) { return op(next - v, rest...); }, x.data, weights...);
}

}  // namespace proxbase
