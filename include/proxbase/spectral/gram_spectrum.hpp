#pragma once

#include <optional>

#include "proxbase/spectral/mapped_spectrum.hpp"

namespace proxbase::spectral {

/// The leading eigenvalues of AᵀA, and how many of them a cut keeps.
template <class T>
struct GramSpectrum {
  std::span<const T> squares;
  Index kept;
};

/// Reduces AᵀA, which is several times faster than the SVD of a tall A, and computes
/// `count_for(kept)` values. The rounding error ε σ₁² moves a map of the singular values by
/// ε σ₁² / s, where s is the least value that matters. Returns nothing unless that is close to the
/// SVD's own ε σ₁. `gram` is scratch.
template <class T>
PROXBASE_NOINLINE std::optional<GramSpectrum<T>> gram_spectrum(
    const linalg::Operand<T>& a, const Cut& cut, FunctionRef<Index(Index)> count_for,
    linalg::SymmetricEigen<T>& eigen, MatrixView<T> gram, std::string_view who) {
  constexpr double kLargestLoss = 8;
  const Index n = a.cols();
  const int exponent = std::ilogb(linalg::normalizer(a.stored, who));
  if (n == 0 || std::abs(exponent) > std::numeric_limits<T>::max_exponent / 4) return {};
  linalg::multiply_by_transpose(gram, transposed(a));
  eigen.reduce(gram);

  const double level = cut.threshold * abs(cut.threshold);
  const Index kept = std::min(eigen.count_above(level), cut.rank);
  // Most failures show before any value is computed, since σ₁² is at least a third of the norm.
  if (kept > eigen.count_above(eigen.norm() / (3 * kLargestLoss * kLargestLoss))) return {};
  const auto squares = eigen.values(std::max<Index>(count_for(kept), 1));
  // A value that rounding could lift above the threshold matters too.
  const double rounding = static_cast<double>(a.rows() + n) * kEpsilon<T> * squares[0];
  const bool is_clear = kept == cut.rank || eigen.count_above(level - rounding) == kept;
  const double least = is_clear ? squares[std::max<Index>(kept - 1, 0)] : level;
  if (!(kLargestLoss * kLargestLoss * least >= squares[0] && least > 0)) return {};
  return GramSpectrum<T>{squares, kept};
}

}  // namespace proxbase::spectral
