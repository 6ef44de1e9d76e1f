#pragma once

#include "proxbase/algorithms/total_variation.hpp"
#include "proxbase/ordered/ordered.hpp"

namespace proxbase {

/// The total variation of a vector, lam Σ wᵢ |xᵢ₊₁ − xᵢ|, with a weight for each difference.
///
/// Its prox is piecewise constant, exact, and takes linear time on any input. lam ≥ 0.
class TotalVariation1D : public Ordered<TotalVariation1D> {
 public:
  explicit TotalVariation1D(double lam = 1, const Parameter& weights = {})
      : Ordered("TotalVariation1D", {}),
        lam_(require("lam", lam, kNonnegative)),
        weights_(kNonnegative.check(name(), "weights", weights).otherwise(1)) {
    if (weights.shape().rank() > 1)
      fail(name(), "weights must be a vector, got shape ", weights.shape());
    if (weights.shape().rank() == 1) declare_shape({weights.shape().size() + 1});
  }

  [[nodiscard]] double lam() const { return lam_; }
  [[nodiscard]] const Parameter& weights() const { return weights_; }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return weigh(lam_,
                 sum_of_differences(
                     x, [](auto step, auto weight) { return weigh(weight, abs(step)); }, weights_));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    if (!weights_.is_uniform())
      return solver_.solve(x.data, x.size, gamma.scalar * lam_, weights_.values().data(), out.data);
    if (is_zero()) return assign(out, x);
    solver_.solve(x.data, x.size, gamma.scalar * lam_ * weights_.scalar(), out.data);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    do_prox(x, gamma, out);
    average_over_runs(out.data, v.data, x.size, Step<T>(),
                      [&](Index /*first*/, Index /*last*/) { return !is_zero(); });
  }

 private:
  [[nodiscard]] bool is_zero() const {
    return lam_ == 0 || (weights_.is_uniform() && weights_.scalar() == 0);
  }

  double lam_;
  Parameter weights_;
  TotalVariationSolver solver_;
};

}  // namespace proxbase
