#pragma once

// Passes over the entries of a matrix.

#include "proxbase/core/errors.hpp"
#include "proxbase/linalg/dense/matrix_view.hpp"
#include "proxbase/linalg/dense/vectors.hpp"

namespace proxbase::linalg {

template <class T>
void set_zero(MatrixView<T> a) {
  for (Index j = 0; j < a.cols; ++j) std::fill_n(a.column(j), a.rows, 0);
}

/// The matrix must come from an Arena, because the padding of its columns is cleared too.
template <class T>
void set_identity(MatrixView<T> a) {
  std::fill_n(a.data, a.stride * a.cols, 0);
  for (Index j = 0; j < std::min(a.rows, a.cols); ++j) a(j, j) = 1;
}

/// Calls `visit(i, j)` on each entry of a matrix, or of its lower triangle, a tile at a time so
/// that the transposed entries stay in the cache too.
template <class Visit>
void for_each_entry(Index rows, Index cols, bool lower, const Visit& visit) {
  constexpr Index kTile = 16;
  for (Index left = 0; left < cols; left += kTile) {
    for (Index top = lower ? left : 0; top < rows; top += kTile) {
      const Index bottom = std::min(top + kTile, rows);
      for (Index j = left; j < std::min(left + kTile, cols); ++j) {
        for (Index i = lower ? std::max(top, j) : top; i < bottom; ++i) visit(i, j);
      }
    }
  }
}

/// to = factor · from
template <class T>
PROXBASE_NOINLINE void copy(MatrixView<T> to, OperandInput<T> from, Like<T> factor = 1) {
  const MatrixView<const T> source = from.stored;
  if (from.is_transposed) {
    for_each_entry(to.rows, to.cols, false,
                   [=](Index i, Index j) { to(i, j) = factor * source(j, i); });
    return;
  }
  for (Index j = 0; j < to.cols; ++j) scale_into(to.rows, factor, source.column(j), to.column(j));
}

/// Copies the lower triangle onto the upper.
template <class T>
PROXBASE_NOINLINE void mirror_lower(MatrixView<T> a) {
  for_each_entry(a.rows, a.cols, true, [=](Index i, Index j) { a(j, i) = a(i, j); });
}

/// The lower triangle of `to` becomes that of factor · (from + fromᵀ) / 2. They may be one matrix.
template <class T>
PROXBASE_NOINLINE void copy_symmetric_part(MatrixView<T> to, MatrixInput<T> from,
                                           Like<T> factor = 1) {
  const T half = factor / 2;
  for_each_entry(to.rows, to.cols, true,
                 [=](Index i, Index j) { to(i, j) = half * from(i, j) + half * from(j, i); });
}

/// to = (from + fromᵀ) / 2. They may be one matrix.
template <class T>
void symmetrize(MatrixView<T> to, MatrixInput<T> from) {
  copy_symmetric_part(to, from);
  mirror_lower(to);
}

/// The largest |aᵢⱼ − aⱼᵢ|.
template <class T>
PROXBASE_NOINLINE T asymmetry(MatrixView<const T> a) {
  T largest = 0;
  for_each_entry(a.rows, a.cols, true,
                 [&](Index i, Index j) { largest = max(largest, abs(a(i, j) - a(j, i))); });
  return largest;
}

/// The largest |aᵢⱼ|, or NaN if an entry is not finite.
template <class T>
PROXBASE_KERNEL T largest_magnitude(MatrixView<const T> a) {
  Pack<T> largest = 0;
  PackSum<T> zeros;
  for (Index j = 0; j < a.cols; ++j) {
    for_each_pack<T>(a.rows, [&](auto lanes) {
      const Pack<T> entries = lanes.load(a.column(j));
      largest = max(largest, abs(entries));
      zeros.add(entries * 0);
    });
  }
  return largest.largest() + static_cast<T>(zeros.total());
}

/// The largest |aᵢⱼ|. Throws if an entry is not finite, since LAPACK may hang on such a matrix.
template <class T>
T finite_magnitude(MatrixView<const T> a, std::string_view who) {
  const T largest = largest_magnitude(a);
  if (std::isnan(largest))
    fail(who, "the matrix must be finite, but it holds a NaN or an infinity");
  return largest;
}

/// A power of two that brings the largest entry within a factor of 16 of 1, so that no square that
/// matters overflows or underflows. A matrix times this factor is called normalized. Nearby
/// matrices mostly get the same factor.
template <class T>
T normalizer(MatrixView<const T> a, std::string_view who = "proxbase") {
  const T largest = finite_magnitude(a, who);
  if (largest == 0 || (largest >= T{1} / 16 && largest < 16)) return 1;
  constexpr int kLimit = std::numeric_limits<T>::max_exponent - 8;
  const auto exponent = static_cast<int>(8 * std::floor((std::ilogb(largest) + 4) / 8.0));
  return std::ldexp(T{1}, -std::clamp(exponent, -kLimit, kLimit));
}

}  // namespace proxbase::linalg
