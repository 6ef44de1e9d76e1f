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
  /// Fewer pools than this do not repay a sweep.
  static constexpr Index kFewest = 16;

  double* sum;
  double* size;
  Index count;
  /// If the borders differ, the weight of the one after each pool.
  double* border = nullptr;

  static double* reserve(Index n, const Workspace& workspace) {
    return workspace.take<double>(2 * (n + kPadding));
  }

  /// Pools of the `n` entries of x, after the merges that `criterion` knows to be right.
  /// `criterion(chunk)` returns a function that tells, for a pack of pools from a position on,
  /// which belong with the next. Any `borders` are those of the entries, with one more before
  /// them, and are overwritten.
  template <class T, class Criterion>
  static Pools of(const T* x, Index n, Criterion&& criterion, const Workspace& workspace,
                  double* borders = nullptr) {
    double* const memory = reserve(n, workspace);
    Pools pools{memory, memory + n + kPadding, 0, borders};
    alignas(kCacheLine) std::array<std::array<double, kChunk + 2 * kPadding>, 3> rows;
    Pools chunk{&rows[0][kPadding], &rows[1][kPadding], 0, borders ? &rows[2][kPadding] : nullptr};
    for (Index first = 0; first < n;) {
      const Index fresh = std::min(kChunk - chunk.count, n - first);
      std::copy_n(x + first, fresh, chunk.sum + chunk.count);
      std::fill_n(chunk.size + chunk.count, fresh, 1.0);
      if (borders) std::copy_n(borders + first, fresh, chunk.border + chunk.count);
      first += fresh;
      chunk.count += fresh;
      // A chunk that shrinks well is topped up, which keeps the sweeps long.
      const double before = borders ? borders[pools.count - 1] : 0;
      if (chunk.coarsen(criterion, first < n ? kChunk / 4 : kFewest, before) && first < n) continue;
      std::copy_n(chunk.sum, chunk.count, pools.sum + pools.count);
      std::copy_n(chunk.size, chunk.count, pools.size + pools.count);
      if (borders) std::copy_n(chunk.border, chunk.count, borders + pools.count);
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
    constexpr Index kWord = 64;
    const auto first_bits = [](Index n) { return n >= kWord ? ~Word{0} : (Word{1} << n) - 1; };
    Index kept = 0;
    Word absorbed = 0;
    // A word of pools is judged before any of it moves, so that no load waits for a store.
    for (Index first = 0; first < pools.count; first += kWord) {
      const Index end = std::min(first + kWord, pools.count);
      Word wanted = 0;
      for (Index at = first; at < end; at += V::width)
        wanted |= Word{joins(at).bits()} << (at - first);
      // A pool takes part in one merge a sweep: those at even places come first.
      wanted &= first_bits(pools.count - 1 - first) & ~absorbed;
      const Word even = wanted & 0x5555'5555'5555'5555U;
      Word chosen = wanted & ~(even << 1U | even >> 1U);
      Word staying = ~(chosen << 1U | absorbed) & first_bits(end - first);
      absorbed = chosen >> (kWord - 1);
      for (Index at = first; at < end; at += V::width, chosen >>= V::width, staying >>= V::width) {
        const Mask<double> merges = mask_of(chosen & first_bits(V::width));
        const auto move = [&](V values, double* to) {
          return compress(values, staying & first_bits(V::width), to + kept);
        };
        const auto merged = [&](const double* values) {
          return V::load(values + at) + select(merges, V::load(values + at + 1), 0);
        };
        const V sums = merged(pools.sum);
        const V sizes = merged(pools.size);
        if (double* const border = pools.border)
          move(select(merges, V::load(border + at + 1), V::load(border + at)), border);
        (move(merged(others), others), ...);
        move(sums, pools.sum);
        kept += move(sizes, pools.size);
      }
    }
    return kept;
  }

 private:
  /// A bit for each of some pools.
  using Word = std::uint64_t;

  /// Sweeps until fewer than `enough` pools are left, or returns false once sweeping stops paying.
  /// Each sweep but the last removes a share, so the work is linear.
  template <class Criterion>
  bool coarsen(Criterion& criterion, Index enough, double border_before) {
    while (count >= enough) {
      clear(-kPadding, border_before);
      clear(count, border ? border[count - 1] : 0);
      const Index before = std::exchange(count, sweep(*this, criterion(*this)));
      if (7 * (before - count) < before) return false;
    }
    return true;
  }

  /// Empty pools: they add nothing to a neighbour, and yet have a mean.
  void clear(Index first, double nearest_border) const {
    for (Index at = first; at < first + kPadding; at += V::width) {
      V(0).store(sum + at);
      V(1e-60).store(size + at);
      if (border) V(nearest_border).store(border + at);
    }
  }
};

}  // namespace proxbase
