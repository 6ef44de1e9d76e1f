#pragma once

#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// The nuclear norm, lam times the sum of the singular values.
///
/// Its prox soft-thresholds the singular values. lam ≥ 0.
///
/// With `partial`, only the pairs that are kept are computed, starting from those of the last call.
/// That pays when the result has low rank.
class NuclearNorm : public spectral::OfSingularValues<NuclearNorm, NormL1> {
 public:
  explicit NuclearNorm(double lam = 1, bool partial = false)
      : FunctionOfSpectrum("NuclearNorm", NormL1(kNonnegative.check("NuclearNorm", "lam", lam)),
                           {.level = lam, .partial = partial}) {}

  [[nodiscard]] double lam() const { return f().lam(); }
  [[nodiscard]] bool partial() const { return truncation().partial; }
};

}  // namespace proxbase
