#pragma once

#include "proxbase/algorithms/total_variation.hpp"
#include "proxbase/ordered/ordered.hpp"

namespace proxbase {

/// The total variation of a vector, lam Σ |xᵢ₊₁ − xᵢ|.
///
/// Its prox is piecewise constant, exact, and takes linear time on any input. lam ≥ 0.
class TotalVariation1D : public Ordered<TotalVariation1D> {
 public:
  explicit TotalVariation1D(double lam = 1)
      : Ordered("TotalVariation1D", {}), lam_(require("lam", lam, kNonnegative)) {}

  [[nodiscard]] double lam() const { return lam_; }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return weigh(lam_, sum_of_differences(x, Magnitude()));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    if (lam_ == 0) return assign(out, x);
    solver_.solve(x.data, x.size, gamma.scalar * lam_, out.data);
  }

 private:
  double lam_;
  TotalVariationSolver solver_;
};

}  // namespace proxbase
