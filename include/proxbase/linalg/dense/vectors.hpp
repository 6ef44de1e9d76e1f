#pragma once

// Level-1 BLAS, for vectors that are often too short to repay a call into a library.

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase::linalg {

/// xᵀy. The sums of blocks are added in double precision, which keeps long float sums accurate.
template <class T>
PROXBASE_KERNEL T dot(Index n, const T* x, const T* y) {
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
  for_each_pack<T>(
      n, [&](auto lanes) { lanes.store(y, multiply_add(lanes.load(x), a, lanes.load(y))); });
}

/// y = a x
template <class T>
PROXBASE_KERNEL void scale_into(Index n, Like<T> a, const T* x, T* y) {
  for_each_pack<T>(n, [&](auto lanes) { lanes.store(y, lanes.load(x) * a); });
}

}  // namespace proxbase::linalg
