#pragma once

#include "proxbase/separable/ind_box.hpp"
#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// The indicator of the positive semidefinite matrices, or of those of rank at most `rank`.
///
/// Its prox keeps the positive eigenvalues of (X + Xᵀ)/2, or the `rank` largest of them.
///
/// With `partial`, only the pairs that are kept are computed, starting from those of the last call.
/// That pays when the result has low rank.
class IndPSD : public spectral::OfEigenvalues<IndPSD, IndNonnegative> {
 public:
  explicit IndPSD(std::optional<Index> rank = {}, bool partial = false)
      : FunctionOfSpectrum(
            "IndPSD", IndNonnegative(),
            {0, checked_rank("IndPSD", "rank", rank.value_or(linalg::Cut::kAnyRank)), partial}),
        rank_(rank) {}

  [[nodiscard]] std::optional<Index> rank() const { return rank_; }
  [[nodiscard]] bool partial() const { return truncation().partial; }

 private:
  std::optional<Index> rank_;
};

}  // namespace proxbase
