#pragma once

#include "proxbase/algorithms/pools.hpp"
#include "proxbase/algorithms/reductions.hpp"

namespace proxbase {

namespace detail {

/// Whether two neighbouring pools, each a sum and a weight, are out of order.
struct Violates {
  double direction;

  template <Real V>
  auto operator()(V sum, V weight, V next_sum, V next_weight) const {
    return (sum * next_weight - next_sum * weight) * direction > 0;
  }
};

/// The same for weights of any size, whose products could underflow or overflow.
struct ViolatesWeighted {
  double direction;

  template <Real V>
  auto operator()(V sum, V weight, V next_sum, V next_weight) const {
    return (sum / weight * next_weight - next_sum) * direction > 0;
  }
};

/// Such a test for a pack of pools from a position on.
template <class Test>
auto violations(Test violates, const double* sums, const double* weights) {
  using V = Pools::V;
  return [=](Index at) {
    return violates(V::load(sums + at), V::load(weights + at), V::load(sums + at + 1),
                    V::load(weights + at + 1));
  };
}

/// The classical stack makes the merges that are left, and the means are written. `weights` is the
/// sizes of the pools, or an array of its own.
template <class T, class Test>
void finish_pooling(Pools pools, double* weights, Test violates, T* out, Index n) {
  const double direction = violates.direction;
  Index top = 0;
  for (Index k = 0; k < pools.count; ++k, ++top) {
    double sum = pools.sum[k];
    double size = pools.size[k];
    double weight = weights[k];
    for (; top > 0 && violates(pools.sum[top - 1], weights[top - 1], sum, weight); --top) {
      sum += pools.sum[top - 1];
      size += pools.size[top - 1];
      weight += weights[top - 1];
    }
    pools.sum[top] = sum;
    pools.size[top] = size;
    weights[top] = weight;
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
        return direction * (reached = max(direction * pools.sum[k] / weights[k], reached));
      },
      out, n);
}

/// It gives up at the first pack out of order.
template <class T>
bool is_monotone(const T* x, Index n, double direction) {
  Index at = 0;
  for (; at + Pack<T>::width < n; at += Pack<T>::width) {
    if (any(!(Pack<T>::load(x + at + 1) * direction >= Pack<T>::load(x + at) * direction)))
      return false;
  }
  while (at + 1 < n && x[at + 1] * direction >= x[at] * direction) ++at;
  return at + 1 >= n;
}

}  // namespace detail

/// Writes the monotone vector nearest to x, by pooling adjacent violators; all NaN if x holds one.
/// `direction` is 1 for nondecreasing and −1 for nonincreasing. `out` may be x.
template <class T>
void isotonic_regression(const T* x, Index n, double direction, T* out,
                         const Workspace& workspace) {
  if (detail::is_monotone(x, n, direction)) {
    Pools::reserve(n, workspace);  // for a later x that is not
    if (out != x) std::copy_n(x, n, out);
    return;
  }
  const detail::Violates violates{direction};
  const auto criterion = [&](const Pools& chunk) {
    return detail::violations(violates, chunk.sum, chunk.size);
  };
  const Pools pools = Pools::of(x, n, criterion, workspace);
  detail::finish_pooling(pools, pools.size, violates, out, n);
}

/// The same in the metric of a step for each entry, whose inverse is its weight.
template <class T>
void isotonic_regression(const T* x, const T* steps, Index n, double direction, T* out,
                         const Workspace& workspace) {
  const Index room = n + Pools::kPadding;
  auto* const memory = workspace.take<double>(3 * room);
  Pools pools{memory, memory + room, n};
  double* const weights = memory + 2 * room;
  if (n == 0) return;
  const detail::ViolatesWeighted violates{direction};
  // The weights are centered on 1, which leaves the most room for their products with x.
  const auto negated = [](auto step) { return -step; };
  const double middle =
      std::sqrt(largest(steps, n, Signed())) * std::sqrt(-largest(steps, n, negated));
  const double unit = std::ldexp(1.0, std::ilogb(middle));
  for (Index i = 0; i < n; ++i) {
    weights[i] = unit / steps[i];
    pools.sum[i] = weights[i] * x[i];
    pools.size[i] = 1;
  }
  for (Index before = 2 * n; 7 * (before - pools.count) > before;) {
    before = std::exchange(
        pools.count,
        Pools::sweep(pools, detail::violations(violates, pools.sum, weights), weights));
  }
  detail::finish_pooling(pools, weights, violates, out, n);
}

}  // namespace proxbase
