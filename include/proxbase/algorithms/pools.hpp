#pragma once

#include "proxbase/core/array/workspace.hpp"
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
  /// A chunk has this many empty pools on either side.
  static constexpr Index kPadding = 24;

  double* sum;
  double* size;
  Index count;

  static double* reserve(Index n, const Workspace& workspace) {
    return workspace.take<double>(2 * (n + kPadding));
  }

  /// Pools of the `n` entries of x, after the merges that `criterion` knows to be right.
  /// `criterion(chunk)` returns a function that tells, for a pack of pools from a position on,
  /// which belong with the next.
  template <class T, class Criterion>
  static Pools of(const T* x, Index n, Criterion&& criterion, const Workspace& workspace) {
    double* const memory = reserve(n, workspace);
    Pools pools{memory, memory + n + kPadding, 0};
    alignas(kCacheLine) std::array<double, kChunk + 2 * kPadding> sums;
    alignas(kCacheLine) std::array<double, kChunk + 2 * kPadding> sizes;
    Pools chunk{&sums[kPadding], &sizes[kPadding], 0};
    for (Index first = 0; first < n;) {
      const Index fresh = std::min(kChunk - chunk.count, n - first);
      std::copy_n(x + first, fresh, chunk.sum + chunk.count);
      std::fill_n(chunk.size + chunk.count, fresh, 1.0);
      first += fresh;
      chunk.count += fresh;
      // A chunk that shrinks well is topped up, which keeps the sweeps long.
      if (chunk.coarsen(criterion, first < n ? kChunk / 4 : 2 * V::width) && first < n) continue;
      std::copy_n(chunk.sum, chunk.count, pools.sum + pools.count);
      std::copy_n(chunk.size, chunk.count, pools.size + pools.count);
      pools.count += std::exchange(chunk.count, 0);
    }
    return pools;
  }

  [[nodiscard]] bool has_nan() const {
    auto nan = V(0) > 0;
    for_each_pack<double>(count, [&](auto lanes) { nan = nan || is_nan(lanes.load(sum)); });
    return any(nan);
  }

  /// Writes `value(k)` to each entry of pool k, for k in order, into `out` of `n` entries.
  template <class T, class Value>
  void spread(Value value, T* out, Index n) const {
    if (count == n) {
      for (Index k = 0; k < n; ++k) out[k] = static_cast<T>(value(k));
      return;
    }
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

  /// Merges the pools that `joins` names with the next, and their entries in any `others`.
  template <class Joins, class... Others>
  PROXBASE_KERNEL static Index sweep(Pools pools, Joins joins, Others*... others) {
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
      (compress(merged(others), staying, others + kept), ...);
      kept += compress(sizes, staying, size + kept);
      absorbed = chosen >> (V::width - 1);
    }
    return kept;
  }

 private:
  /// Sweeps until fewer than `enough` pools are left, or returns false once sweeping stops paying.
  /// Each sweep but the last removes a share, so the work is linear.
  template <class Criterion>
  bool coarsen(Criterion& criterion, Index enough) {
    while (count >= enough) {
      clear(-kPadding);
      clear(count);
      const Index before = std::exchange(count, sweep(*this, criterion(*this)));
      if (7 * (before - count) < before) return false;
    }
    return true;
  }

  /// Empty pools: they add nothing to a neighbour, and yet have a mean.
  void clear(Index first) const {
    for (Index at = first; at < first + kPadding; at += V::width) {
      V(0).store(sum + at);
      V(1e-60).store(size + at);
    }
  }
};

}  // namespace proxbase
