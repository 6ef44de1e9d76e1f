#pragma once

// Matrix products with one small dimension. BLAS would first pack both factors into panels, which
// takes as long as such a product. These kernels keep a tile in registers and read in place.

#include <tuple>

#include "proxbase/linalg/dense/matrix_view.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase::linalg::thin {

/// A tile takes kHeight × kWidth registers, of the 32 that AVX-512 has or the 16 of the others.
inline constexpr int kHeight = Pack<double>::width == 8 ? 4 : 2;
inline constexpr int kWidth = 5;

/// c = alpha a b + beta c, where c is not read if beta is 0.
template <class T>
struct Product {
  MatrixView<T> c;
  MatrixView<const T> a;
  const T* b;
  /// The distances in b to the next row and to the next column.
  Index down;
  Index across;
  T alpha;
  T beta;
};

/// Computes a tile of c = a b: `Height` packs of rows from `lanes`, and `Width` columns from j.
template <int Height, int Width, class T, class Lanes>
PROXBASE_KERNEL void combine_tile(const Product<T>& p, Lanes lanes, Index j) {
  constexpr Index width = Pack<T>::width;
  Pack<T> sums[Height][Width];
  PROXBASE_UNROLL for (auto& row : sums) { PROXBASE_UNROLL for (auto& sum : row) sum = 0; }
  for (Index k = 0; k < p.a.cols; ++k) {
    Pack<T> a[Height];
    PROXBASE_UNROLL for (int h = 0; h < Height; ++h) a[h] = lanes.load(p.a.column(k) + h * width);
    PROXBASE_UNROLL for (int w = 0; w < Width; ++w) {
      const Pack<T> b = p.b[k * p.down + (j + w) * p.across];
      PROXBASE_UNROLL for (int h = 0; h < Height; ++h) sums[h][w] =
          multiply_add(a[h], b, sums[h][w]);
    }
  }
  const auto [c, alpha, beta] = std::tuple(p.c, p.alpha, p.beta);
  PROXBASE_UNROLL for (int w = 0; w < Width; ++w) {
    PROXBASE_UNROLL for (int h = 0; h < Height; ++h) {
      T* const to = c.column(j + w) + h * width;
      const Pack<T> kept = beta == 0 ? Pack<T>(0) : lanes.load(to) * beta;
      lanes.store(to, multiply_add(sums[h][w], alpha, kept));
    }
  }
}

/// Computes a tile of c = aᵀb by dot products: `Height` rows from i, and `Width` columns from j.
template <int Height, int Width, class T>
PROXBASE_KERNEL void dot_tile(const Product<T>& p, Index i, Index j) {
  Pack<T> sums[Height][Width];
  PROXBASE_UNROLL for (auto& row : sums) { PROXBASE_UNROLL for (auto& sum : row) sum = 0; }
  for_each_pack<T>(p.a.rows, [&](auto lanes) {
    Pack<T> a[Height];
    PROXBASE_UNROLL for (int h = 0; h < Height; ++h) a[h] = lanes.load(p.a.column(i + h));
    PROXBASE_UNROLL for (int w = 0; w < Width; ++w) {
      const Pack<T> b = lanes.load(p.b + (j + w) * p.across);
      PROXBASE_UNROLL for (int h = 0; h < Height; ++h) sums[h][w] =
          multiply_add(a[h], b, sums[h][w]);
    }
  });
  PROXBASE_UNROLL for (int w = 0; w < Width; ++w) {
    PROXBASE_UNROLL for (int h = 0; h < Height; ++h) {
      T& to = p.c(i + h, j + w);
      to = p.alpha * sums[h][w].sum() + (p.beta == 0 ? 0 : p.beta * to);
    }
  }
}

/// Calls `tile(width, j)` on groups of columns that cover `count`, with the width as a constant.
template <class Tile>
void across_columns(Index count, const Tile& tile) {
  Index j = 0;
  for (; j + kWidth <= count; j += kWidth) tile(std::integral_constant<int, kWidth>(), j);
  for (; j + 2 <= count; j += 2) tile(std::integral_constant<int, 2>(), j);
  if (j < count) tile(std::integral_constant<int, 1>(), j);
}

template <class T>
void combine(const Product<T>& p) {
  constexpr Index width = Pack<T>::width;
  Index i = 0;
  for (; i + kHeight * width <= p.c.rows; i += kHeight * width) {
    across_columns(p.c.cols,
                   [&](auto w, Index j) { combine_tile<kHeight, w()>(p, FullLanes<T>{i}, j); });
  }
  for (; i + width <= p.c.rows; i += width)
    across_columns(p.c.cols, [&](auto w, Index j) { combine_tile<1, w()>(p, FullLanes<T>{i}, j); });
  if (i == p.c.rows) return;
  const PartialLanes<T> rest{i, p.c.rows - i};
  across_columns(p.c.cols, [&](auto w, Index j) { combine_tile<1, w()>(p, rest, j); });
}

template <class T>
void dots(const Product<T>& p) {
  Index i = 0;
  for (; i + kHeight <= p.c.rows; i += kHeight)
    across_columns(p.c.cols, [&](auto w, Index j) { dot_tile<kHeight, w()>(p, i, j); });
  for (; i < p.c.rows; ++i)
    across_columns(p.c.cols, [&](auto w, Index j) { dot_tile<1, w()>(p, i, j); });
}

/// c = alpha a b + beta c, for at most one transposed factor. Each entry is summed in the same
/// order, so a aᵀ and aᵀa come out symmetric bit for bit.
template <class T>
PROXBASE_NOINLINE void multiply(MatrixView<T> c, Operand<T> a, Operand<T> b, T alpha, T beta) {
  const Index down = b.is_transposed ? b.stored.stride : 1;
  const Index across = b.is_transposed ? 1 : b.stored.stride;
  if (a.is_transposed) {
    // Long columns go in blocks, which stay in the cache and keep the sums accurate.
    for (Index k = 0; k == 0 || k < a.cols(); k += kBlock) {
      dots<T>({c, a.stored.block(k, 0, std::min(kBlock, a.cols() - k), c.rows), b.stored.data + k,
               down, across, alpha, k == 0 ? beta : 1});
    }
    return;
  }
  // The prefetcher follows only a few streams, so few columns of a and c are taken at a time,
  // unless a stays in the cache.
  const Index depth = a.rows() * a.cols() <= 16 * kBlock ? 64 : 16;
  const Index columns = a.cols() <= 16 ? kWidth : 4 * kWidth;
  for (Index j = 0; j < c.cols; j += columns) {
    for (Index k = 0; k == 0 || k < a.cols(); k += depth) {
      combine<T>({c.columns(j, std::min(columns, c.cols - j)),
                  a.stored.columns(k, std::min(depth, a.cols() - k)),
                  b.stored.data + k * down + j * across, down, across, alpha, k == 0 ? beta : 1});
    }
  }
}

}  // namespace proxbase::linalg::thin
