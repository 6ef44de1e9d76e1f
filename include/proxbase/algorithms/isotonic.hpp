#pragma once

#include "proxbase/algorithms/pools.hpp"

namespace proxbase {

/// Writes the monotone vector nearest to x, by pooling adjacent violators; all NaN if x holds one.
/// `direction` is 1 for nondecreasing and −1 for nonincreasing. `out` may be x.
template <class T>
void isotonic_regression(const T* x, Index n, double direction, T* out,
                         const Workspace& workspace) {
  const auto violates = [direction](auto sum, auto size, auto next_sum, auto next_size) {
    return (sum * next_size - next_sum * size) * direction > 0;
  };
  const auto criterion = [&](const Pools& chunk) {
    return [=](Index at) {
      using V = Pools::V;
      return violates(V::load(chunk.sum + at), V::load(chunk.size + at),
                      V::load(chunk.sum + at + 1), V::load(chunk.size + at + 1));
    };
  };
  Pools pools = Pools::of(x, n, criterion, workspace);

  // The classical stack makes the merges that are left, which are few or else predictable.
  Index top = 0;
  for (Index k = 0; k < pools.count; ++k, ++top) {
    double sum = pools.sum[k];
    double size = pools.size[k];
    for (; top > 0 && violates(pools.sum[top - 1], pools.size[top - 1], sum, size); --top) {
      sum += pools.sum[top - 1];
      size += pools.size[top - 1];
    }
    pools.sum[top] = sum;
    pools.size[top] = size;
  }
  pools.count = top;

  if (pools.has_nan()) {
    std::fill_n(out, n, static_cast<T>(kNaN));
    return;
  }
  // The running extreme keeps the order where two means round the other way.
  double reached = -kInfinity;
  pools.spread(
      [&](Index k) {
        return direction * (reached = max(direction * pools.sum[k] / pools.size[k], reached));
      },
      out, n);
}

}  // namespace proxbase
