#pragma once

#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// f of the eigenvalues of a symmetric matrix, and infinite at any other matrix.
///
/// Its prox applies that of f to the eigenvalues of (X + Xᵀ)/2. f must have a prox and must not
/// depend on the order of its entries.
template <FunctionType F>
class Spectral : public spectral::OfEigenvalues<Spectral<F>, F> {
 public:
  explicit Spectral(F f) : spectral::OfEigenvalues<Spectral, F>("Spectral", std::move(f)) {}
};

}  // namespace proxbase
