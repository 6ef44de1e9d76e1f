#pragma once

#include "proxbase/algorithms/isotonic.hpp"
#include "proxbase/ordered/ordered.hpp"

namespace proxbase {

/// The indicator of the nondecreasing vectors, or with `decreasing` of the nonincreasing ones.
///
/// Its prox is isotonic regression, in linear time; a step per entry weights it by 1/γ.
class IndIsotonic : public Ordered<IndIsotonic> {
 public:
  explicit IndIsotonic(bool decreasing = false)
      : Ordered("IndIsotonic", {.indicator = true, .submodular = true, .many_steps = true}),
        direction_(decreasing ? -1 : 1) {}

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
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    if (!gamma.is_scalar())
      return isotonic_regression(x.data, gamma.entries, x.size, direction_, out.data, workspace_);
    isotonic_regression(x.data, x.size, direction_, out.data, workspace_);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    do_prox(x, gamma, out);
    average_over_runs(out, v, gamma);
  }

 private:
  double direction_;
  Workspace workspace_;
};

}  // namespace proxbase
