#pragma once

#include "proxbase/images/total_variation.hpp"

namespace proxbase {

/// The total variation of an image: lam times the sum, over the pixels, of the forward differences'
/// magnitudes, or with `isotropic` of their Euclidean length. None crosses the border.
///
/// It is TotalVariation for a matrix, and anisotropic by default.
class TotalVariation2D : public TotalVariation {
 public:
  explicit TotalVariation2D(double lam = 1, bool isotropic = false, double tol = 1e-6,
                            Index maxiter = 10'000)
      : TotalVariation("TotalVariation2D", true, lam, isotropic, tol, maxiter) {}
};

}  // namespace proxbase
