#pragma once

#include "proxbase/core/workspace.hpp"
#include "proxbase/simd/lanes.hpp"
#include "proxbase/simd/shuffle.hpp"

namespace proxbase {

/// A vector cut into pools: runs of entries that will share one value. Isotonic regression and
/// total variation both merge neighbouring pools. Their textbook algorithms mispredict a branch at
/// nearly every merge, so most merges are made here first, by sweeps that take no branch on the
/// data.
struct Pools {
  using V = Pack<double>;
  /// Pools are swept this many at a time, in the first-level cache.
  static constexpr Index kChunk = 768;
  /// Room that each array has past its last pool.
  static constexpr Index kPadding = 2 * V::width;

  double* sum;
  double* size;
  Index count;

  /// Pools of the `n` entries of x, after the merges that `criterion` knows to be right.
  /// `criterion(chunk)` returns a function that tells, for a pack of pools from a position on,
  /// which belong with the next.
  template <class T, class Criterion>
  static Pools of(const T* x, Index n, Criterion&& criterion, const Workspace& workspace) {
    double* const memory = workspace.take<double>(2 * (n + kPadding));
    Pools pools{memory, memory + n + kPadding, 0};
    for (Index first = 0; first < n; first += kChunk) {
      Pools chunk = pools.from(pools.count, std::min(kChunk, n - first));
      std::copy_n(x + first, chunk.count, chunk.sum);
      std::fill_n(chunk.size, chunk.count, 1.0);
      chunk.coarsen(criterion);
      pools.count += chunk.count;
    }
    return pools;
  }

  [[nodiscard]] Pools from(Index first, Index length) const {
    return {sum + first, size + first, length};
  }

  [[nodiscard]] bool has_nan() const {
    auto nan = V(0) > 0;
    for_each_pack<double>(count, [&](auto lanes) { nan = nan || is_nan(lanes.load(sum)); });
    return any(nan);
  }

  /// Writes `value(k)` to each entry of pool k, for k in order, into `out` of `n` entries.
  template <class T, class Value>
  void spread(Value value, T* out, Index n) const {
    T* const end = out + n;
    for (Index k = 0; k < count; ++k) {
      const auto level = static_cast<T>(value(k));
      T* const next = out + static_cast<Index>(size[k]);
      if (end - next >= Pack<T>::width) {
        // Whole packs, whose overshoot the next pools overwrite.
        do Pack<T>(level).store(out);
        while ((out += Pack<T>::width) < next);
      } else {
        std::fill(out, next, level);
      }
      out = next;
    }
  }

 private:
  /// Sweeps while that pays. Each sweep that is not the last removes a share, so the work is
  /// linear.
  template <class Criterion>
  void coarsen(Criterion& criterion) {
    for (Index before = 2 * count; count >= 2 * V::width && 16 * (before - count) > before;) {
      before = count;
      V(0).store(sum + count);
      V(1).store(size + count);
      count = sweep(*this, criterion(*this));
    }
  }

  template <class Joins>
  PROXBASE_KERNEL static Index sweep(Pools pools, Joins joins) {
    const auto [sum, size, count] = pools;
    const auto first_lanes = [](Index n) { return (1U << std::min(n, V::width)) - 1; };
    Index kept = 0;
    unsigned absorbed = 0;
    for (Index at = 0; at < count; at += V::width) {
      // A pool takes part in one merge a sweep: those at even lanes come first.
      const unsigned wanted = joins(at).bits() & first_lanes(count - 1 - at) & ~absorbed;
      const unsigned even = wanted & 0x5555U;
      const unsigned chosen = wanted & ~(even << 1U | even >> 1U);
      const unsigned staying = ~(chosen << 1U | absorbed) & first_lanes(count - at);
      const auto merged = [&](const double* values) {
        return V::load(values + at) + select(mask_of(chosen), V::load(values + at + 1), 0);
      };
      const V sums = merged(sum);
      const V sizes = merged(size);
      compress(sums, staying, sum + kept);
      kept += compress(sizes, staying, size + kept);
      absorbed = chosen >> (V::width - 1);
    }
    return kept;
  }
};

}  // namespace proxbase
