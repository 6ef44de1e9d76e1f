#pragma once

#include "proxbase/ordered/total_variation_1d.hpp"
#include "proxbase/separable/norm_l1.hpp"

namespace proxbase {

/// The fused lasso on a vector, lam1 Σ |xᵢ| + lam2 Σ |xᵢ₊₁ − xᵢ|.
///
/// Its prox soft-thresholds that of the total variation. lam1, lam2 ≥ 0.
class FusedLasso : public Ordered<FusedLasso> {
 public:
  FusedLasso(double lam1, double lam2)
      : Ordered("FusedLasso", {.submodular = true}),
        lasso_(require("lam1", lam1, kNonnegative)),
        variation_(require("lam2", lam2, kNonnegative)) {}

  [[nodiscard]] double lam1() const { return lasso_.lam(); }
  [[nodiscard]] double lam2() const { return variation_.lam(); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return lasso_.do_value(x, slack) + variation_.do_value(x, slack);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    variation_.do_prox(x, gamma, out);
    lasso_.do_prox<T>(out, gamma, out);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const View<T> denoised(workspace_.take<T>(x.size), x);
    variation_.do_prox(x, gamma, denoised);
    lasso_.do_prox_jvp<T>(denoised, v, gamma, out);
    if (lam2() == 0) return;
    average_over_runs<T>(denoised, out);
    assign<T>(out, denoised);
  }

 private:
  Workspace workspace_;
  NormL1 lasso_;
  TotalVariation1D variation_;
};

}  // namespace proxbase
