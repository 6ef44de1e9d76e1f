#pragma once

// Level-1 BLAS, for vectors that are often too short to repay a call into a library.

#include <numeric>

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase::linalg {

/// Below this length numbers are quicker than a part of a pack, whose load would wait for the
/// stores that have just written them.
inline constexpr Index kShortVector = 4;

/// xᵀy. The sums of blocks are added in double precision, which keeps long float sums accurate.
template <class T>
PROXBASE_KERNEL T dot(Index n, const T* x, const T* y) {
  if (n < kShortVector) return std::inner_product(x, x + std::max<Index>(n, 0), y, T{0});
  double total = 0;
  for (; n > 0; n -= kBlock, x += kBlock, y += kBlock) {
    PackSum<T> sum;
    for_each_pack<T>(std::min(n, kBlock),
                     [&](auto lanes) { sum.add(lanes.load(x) * lanes.load(y)); });
    total += sum.total();
  }
  return static_cast<T>(total);
}

/// y += a x
template <class T>
PROXBASE_KERNEL void axpy(Index n, Like<T> a, const T* x, T* y) {
  for (; n > 0 && n < kShortVector; --n) y[n - 1] = multiply_add(x[n - 1], a, y[n - 1]);
  for_each_pack<T>(
      n, [&](auto lanes) { lanes.store(y, multiply_add(lanes.load(x), a, lanes.load(y))); });
}

/// y = a x
template <class T>
PROXBASE_KERNEL void scale_into(Index n, Like<T> a, const T* x, T* y) {
  for (; n > 0 && n < kShortVector; --n) y[n - 1] = x[n - 1] * a;
  for_each_pack<T>(n, [&](auto lanes) { lanes.store(y, lanes.load(x) * a); });
}

}  // namespace proxbase::linalg
