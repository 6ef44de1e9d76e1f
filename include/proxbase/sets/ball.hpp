#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/function.hpp"

namespace proxbase {

/// A set of radius r that treats all entries alike.
template <class Derived>
class Ball : public Function<Derived> {
 public:
  [[nodiscard]] double r() const { return r_; }

 protected:
  Ball(std::string_view name, const Traits& traits, double r,
       const Requirement& requirement = kNonnegative)
      : Function<Derived>(name, traits), r_(this->require("r", r, requirement)) {
    Traits& all = this->declared_traits();
    all.proximable = all.differentiable_prox = all.indicator = all.permutation_invariant = true;
    all.cost = 2;
  }

  /// The indicator of excess ≤ 0, where rounding may have added `slack` to the excess.
  template <class T, Real V>
  [[nodiscard]] V within(V excess, double slack) const {
    return indicator_of(excess - (slack + kMembership<T> * r_));
  }

 private:
  double r_;
};

}  // namespace proxbase
