#pragma once

// The implicitly shifted QR iterations that diagonalize a tridiagonal or a bidiagonal matrix, given
// as its diagonal d and off-diagonal e. They rotate the columns of the matrices of vectors, which
// belong to an Arena and have no rows if only the values are wanted. Values come out descending.

#include <utility>

#include "proxbase/core/errors.hpp"
#include "proxbase/linalg/dense/matrix_view.hpp"
#include "proxbase/linalg/dense/vectors.hpp"

namespace proxbase::linalg::implicit_qr {

using Vectors = MatrixView<double>;

namespace detail {

/// The Givens rotation that takes (a, b) to (length, 0).
struct Rotation {
  double cosine = 1;
  double sine = 0;
  double length;

  /// The matrix is normalized, so entries whose squares underflow are negligible.
  Rotation(double a, double b) : length(a) {
    const double square = a * a + b * b;
    if (square < std::numeric_limits<double>::min() / kEpsilon<double>) return;
    length = std::sqrt(square);
    cosine = a / length;
    sine = b / length;
  }

  template <Real V>
  void apply(V& x, V& y) const {
    const V first = multiply_add(x, cosine, y * sine);
    y = multiply_add(y, cosine, x * -sine);
    x = first;
  }

  /// Rotates two columns of a matrix of an Arena, whose padding lets the loop take whole packs.
  void apply(const Vectors& vectors, Index i, Index j) const {
    double* const x = vectors.column(i);
    double* const y = vectors.column(j);
    for (Index row = 0, rows = vectors.rows; row < rows; row += Pack<double>::width) {
      auto first = Pack<double>::load(x + row);
      auto second = Pack<double>::load(y + row);
      apply(first, second);
      first.store(x + row);
      second.store(y + row);
    }
  }
};

/// c less the Wilkinson shift of [c + gap, b; b, c]. In a cluster this is below the rounding of c,
/// so the shift itself is never formed.
inline double wilkinson_offset(double gap, double b) {
  const double half = gap / 2;
  const double denominator = half + std::copysign(std::sqrt(half * half + b * b), half);
  return denominator == 0 ? 0 : b * b / denominator;
}

/// Calls `sweep(first, last, negligible)` on the last unreduced block until there is none.
template <class Sweep>
void deflate(Index n, const double* d, const double* e, const Sweep& sweep) {
  double largest = 0;
  for (Index i = 0; i < n; ++i)
    largest = std::max({largest, std::abs(d[i]), i + 1 < n ? std::abs(e[i]) : 0});
  // Rounding can keep the off-diagonal entries of a cluster just above the deflation threshold, so
  // that rises while the iteration stalls. Dropping an entry moves no value by more than its size.
  constexpr int kStalledAfter = 8;
  const Index most_sweeps = 30 * (n + 4);
  int sweeps = 0;
  for (Index last = n - 1; last > 0;) {
    const double negligible =
        largest * kEpsilon<double> / 2 * std::clamp(sweeps - kStalledAfter, 1, 64);
    Index first = last;
    while (first > 0 && std::abs(e[first - 1]) > negligible) --first;
    if (first == last) {
      --last;
      sweeps = 0;
    } else if (sweeps++ < most_sweeps) {
      sweep(first, last, negligible);
    } else {
      fail<std::runtime_error>("proxbase", "the QR iteration did not converge");
    }
  }
}

inline void sort_descending(Index n, double* d, const Vectors& u, const Vectors& v) {
  for (Index i = 0; i < n; ++i) {
    const Index largest = std::max_element(d + i, d + n) - d;
    if (largest == i) continue;
    std::swap(d[i], d[largest]);
    for (const Vectors& each : {u, v})
      std::swap_ranges(each.column(i), each.column(i) + each.rows, each.column(largest));
  }
}

}  // namespace detail

PROXBASE_NOINLINE inline void diagonalize_tridiagonal(Index n, double* d, double* e,
                                                      const Vectors& vectors) {
  detail::deflate(n, d, e, [&](Index first, Index last, double /*negligible*/) {
    double pivot =
        (d[first] - d[last]) + detail::wilkinson_offset(d[last - 1] - d[last], e[last - 1]);
    double moved = 0;
    double sine = 1;
    double cosine = 1;
    for (Index i = first; i < last; ++i) {
      const detail::Rotation rotation(pivot, sine * e[i]);
      const double coupling = cosine * e[i];
      if (i > first) e[i - 1] = rotation.length;
      const double diagonal = d[i] - moved;
      const double mixed = (d[i + 1] - diagonal) * rotation.sine + 2 * rotation.cosine * coupling;
      moved = rotation.sine * mixed;
      d[i] = diagonal + moved;
      pivot = rotation.cosine * mixed - coupling;
      rotation.apply(vectors, i, i + 1);
      sine = rotation.sine;
      cosine = rotation.cosine;
    }
    d[last] -= moved;
    e[last - 1] = pivot;
  });
  detail::sort_descending(n, d, vectors, {});
}

/// Factors an upper bidiagonal matrix as u diag(d) vᵀ.
PROXBASE_NOINLINE inline void diagonalize_bidiagonal(Index n, double* d, double* e,
                                                     const Vectors& u, const Vectors& v) {
  // A zero on the diagonal would stop the shift from passing; its row is rotated away instead.
  const auto clear_row = [&](Index row, Index last) {
    d[row] = 0;
    double bulge = std::exchange(e[row], 0);
    for (Index i = row + 1; i <= last; ++i) {
      const detail::Rotation rotation(d[i], bulge);
      d[i] = rotation.length;
      bulge = 0;
      if (i < last) rotation.apply(e[i], bulge);
      rotation.apply(u, i, row);
    }
  };
  detail::deflate(n, d, e, [&](Index first, Index last, double negligible) {
    for (Index i = first; i < last; ++i) {
      if (std::abs(d[i]) <= negligible) return clear_row(i, last);
    }
    const double above = last - 1 > first ? e[last - 2] : 0;
    // The i-th diagonal entry of BᵀB, less the last one of the block.
    const auto above_last = [&](Index i, double coupling) {
      return (d[i] - d[last]) * (d[i] + d[last]) +
             (coupling - e[last - 1]) * (coupling + e[last - 1]);
    };
    double pivot = above_last(first, 0) +
                   detail::wilkinson_offset(above_last(last - 1, above), d[last - 1] * e[last - 1]);
    double bulge = d[first] * e[first];
    for (Index i = first; i < last; ++i) {
      const detail::Rotation right(pivot, bulge);
      if (i > first) e[i - 1] = right.length;
      bulge = 0;
      right.apply(d[i], e[i]);
      right.apply(bulge, d[i + 1]);
      right.apply(v, i, i + 1);

      const detail::Rotation left(d[i], bulge);
      d[i] = left.length;
      bulge = 0;
      left.apply(e[i], d[i + 1]);
      if (i + 1 < last) left.apply(bulge, e[i + 1]);
      left.apply(u, i, i + 1);
      pivot = e[i];
    }
  });
  for (Index i = 0; i < n; ++i) {
    if (d[i] < 0) scale_into(v.rows, -1, v.column(i), v.column(i));
    d[i] = std::abs(d[i]);
  }
  detail::sort_descending(n, d, u, v);
}

}  // namespace proxbase::linalg::implicit_qr
