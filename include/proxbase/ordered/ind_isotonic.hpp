#pragma once

#include "proxbase/algorithms/isotonic.hpp"
#include "proxbase/ordered/ordered.hpp"

namespace proxbase {

/// The indicator of the nondecreasing vectors, or with `decreasing` of the nonincreasing ones.
///
/// Its prox is isotonic regression, in linear time.
class IndIsotonic : public Ordered<IndIsotonic> {
 public:
  explicit IndIsotonic(bool decreasing = false)
      : Ordered("IndIsotonic", {.indicator = true}), direction_(decreasing ? -1 : 1) {}

  [[nodiscard]] bool decreasing() const { return direction_ < 0; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const double against = -direction_;
    if (sum_of_differences(x, [=](auto step) { return max(step * against, 0); }) == 0) return 0;
    // All the steps the wrong way count together, or a slow drift would pass.
    const double tolerance = 2 * slack;
    const double descent = sum_of_differences(
        x, [=](auto step) { return select(step * against > tolerance, abs(step), 0); });
    const double size = norm_linf<T>(x);
    return indicator_of(descent - kMembership<T> * (size < kInfinity ? size : zero_or_nan(size)));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    isotonic_regression(x.data, x.size, direction_, out.data, workspace_);
  }

 private:
  double direction_;
  Workspace workspace_;
};

}  // namespace proxbase
