#pragma once

#include "proxbase/separable/norm_l1_nonneg.hpp"
#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// lam tr(X) on the positive semidefinite matrices, and infinite elsewhere.
///
/// Its prox lowers the eigenvalues of (X + Xᵀ)/2 by γ lam and clips them at zero. lam ≥ 0.
///
/// With `partial`, only the pairs that are kept are computed, starting from those of the last call.
/// That pays when the result has low rank.
class TracePSD : public spectral::OfEigenvalues<TracePSD, NormL1Nonneg> {
 public:
  explicit TracePSD(double lam = 1, bool partial = false)
      : FunctionOfSpectrum("TracePSD", NormL1Nonneg(kNonnegative.check("TracePSD", "lam", lam)),
                           {.level = lam, .partial = partial}) {}

  [[nodiscard]] double lam() const { return f().lam(); }
  [[nodiscard]] bool partial() const { return truncation().partial; }
};

}  // namespace proxbase
