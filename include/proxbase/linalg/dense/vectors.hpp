#pragma once

// Loops over one or two columns, too short to be worth a call of BLAS.

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase::linalg {

/// Blocks are added in double precision.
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

/// The plane rotation that takes (a, b) to (length, 0).
struct Rotation {
  double cosine = 1;
  double sine = 0;
  double length;

  /// For entries of a normalized matrix, where what underflows when squared is negligible.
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

  /// Rotates two columns of an Arena, whose padding lets it work in whole packs.
  void apply(Index n, double* x, double* y) const {
    for (Index i = 0; i < n; i += Pack<double>::width) {
      auto first = Pack<double>::load(x + i);
      auto second = Pack<double>::load(y + i);
      apply(first, second);
      first.store(x + i);
      second.store(y + i);
    }
  }
};

}  // namespace proxbase::linalg
