#pragma once

#include "proxbase/separable/ind_box.hpp"
#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// The indicator of the matrices of rank at most r.
///
/// Its prox keeps the r largest singular values. r ≥ 0.
///
/// With `partial`, only the pairs that are kept are computed, starting from those of the last call.
/// That pays when the result has low rank.
class IndBallRank : public spectral::OfSingularValues<IndBallRank, IndNonnegative> {
 public:
  explicit IndBallRank(Index r, bool partial = false)
      : FunctionOfSpectrum("IndBallRank", IndNonnegative(),
                           {0, checked_rank("IndBallRank", "r", r), partial}) {}

  [[nodiscard]] Index r() const { return truncation().rank; }
  [[nodiscard]] bool partial() const { return truncation().partial; }
};

}  // namespace proxbase
