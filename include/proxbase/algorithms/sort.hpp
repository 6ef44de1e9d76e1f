#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <tuple>

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/simd/lanes.hpp"
#include "proxbase/simd/scatter.hpp"

namespace proxbase {

/// A stable distribution sort, which takes no branch on single keys.
///
/// Keys are dealt into buckets by their size, and a full bucket is dealt again. Once the buckets
/// are small, each key is near its place, and counting the neighbours that are out of order with it
/// gives that place, for a pack of keys at once. `WithIndices` tells where each key came from.
template <Precision T, bool WithIndices>
class Sorter {
 public:
  struct Items {
    T* keys;
    Index* indices;

    Items operator+(Index offset) const { return {keys + offset, indices + WithIndices * offset}; }

    void set(Index place, const Items& from, Index i) const {
      keys[place] = from.keys[i];
      if constexpr (WithIndices) indices[place] = from.indices[i];
    }
    void assign(const Items& from, Index n) const {
      if (keys == from.keys) return;
      std::copy_n(from.keys, n, keys);
      if constexpr (WithIndices) std::copy_n(from.indices, n, indices);
    }
  };

  /// The key(x[i]) in ascending order, in the workspace. With a NaN among them the order is any.
  template <class Key>
  static Items sorted(const T* x, Index n, Key key, const Workspace& workspace) {
    const Sorter sorter(n, workspace);
    const Items items = sorter.items_;
    if constexpr (WithIndices) std::iota(items.indices, items.indices + n, 0);
    if (write_keys(x, n, key, items.keys)) sorter.sort(items, items + n, items, n, 0);
    return items;
  }

 private:
  using V = Pack<T>;
  using Bits = std::conditional_t<std::same_as<T, float>, std::uint32_t, std::uint64_t>;

  /// A bucket of so many keys is not dealt again.
  static constexpr Index kSmall = 16;
  /// So many keys stay in the first-level cache while they get a bucket each.
  static constexpr Index kMostBuckets = 2048;
  static constexpr int kDeepest = 12;

  Sorter(Index n, const Workspace& workspace) : most_buckets_(std::min(2 * n, kMostBuckets)) {
    const Index indices = kDeepest * most_buckets_ + (WithIndices ? 2 * n : 0);
    auto* const memory = workspace.take<std::byte>(indices * Index{sizeof(Index)} +
                                                   n * Index{2 * sizeof(T) + sizeof(*buckets_)});
    ends_ = reinterpret_cast<Index*>(memory);
    items_ = {reinterpret_cast<T*>(ends_ + indices), ends_ + kDeepest * most_buckets_};
    buckets_ = reinterpret_cast<std::uint16_t*>(items_.keys + 2 * n);
  }

  /// False if one is NaN.
  template <class Key>
  PROXBASE_KERNEL static bool write_keys(const T* x, Index n, Key key, T* keys) {
    Mask<T> nan = V(0) > 0;
    for_each_pack<T>(n, [&](auto lanes) {
      nan = nan || is_nan(lanes.load(x));
      lanes.store(keys, key(lanes.load(x)));
    });
    return !any(nan);
  }

  /// Sorts `given` into `result`, which is either `given` or `spare`.
  PROXBASE_NOINLINE void sort(Items given, Items spare, Items result, Index n, int depth) const {
    if (n <= 2 * kSmall) return settle(given, result, n, n - 1);
    const auto [low, high, is_sorted] = survey(given.keys, n);
    if (is_sorted) return result.assign(given, n);
    if (depth == kDeepest || !(high - low < std::numeric_limits<T>::max() / 16))
      return sort_by_comparing(given, spare, result, n);

    Index* const ends = ends_ + depth * most_buckets_;
    const Index count = choose_buckets(given.keys, n, low, high);
    const Index fullest = deal(given, spare, n, ends, count);
    if (fullest <= kSmall && n <= kMostBuckets) return settle(spare, result, n, fullest - 1);

    // Neighbouring small buckets are settled together.
    Index first = 0;
    Index reach = 0;
    const auto settle_up_to = [&](Index end) {
      settle(spare + first, result + first, end - first, std::exchange(reach, 0));
      first = end;
    };
    for (Index bucket = 0, start = 0; bucket < count; start = ends[bucket++]) {
      const Index size = ends[bucket] - start;
      if (size > kSmall || start + size - first > kMostBuckets) settle_up_to(start);
      if (size > kSmall) {
        sort(spare + start, given + start, result + start, size, depth + 1);
        first = start + size;
      } else {
        reach = std::max(reach, size - 1);
      }
    }
    settle_up_to(n);
  }

  /// The least key, the greatest, and whether they are in order already.
  PROXBASE_KERNEL static std::tuple<T, T, bool> survey(const T* keys, Index n) {
    V low = keys[0];
    V high = low;
    Mask<T> falls = low < low;  // NOLINT(misc-redundant-expression)
    for (Index next = 1; next < n; next += V::width) {
      const Index at = std::min(next, n - V::width);
      const V these = V::load(keys + at);
      low = min(low, these);
      high = max(high, these);
      falls = falls || these < V::load(keys + at - 1);
    }
    return {low.smallest(), high.largest(), !any(falls)};
  }

  /// Writes the bucket of each key, and returns how many buckets there are.
  ///
  /// The bits of a positive number rise like its logarithm. So those of key − low + offset rise
  /// evenly while key − low is below the offset, and slowly in a long tail beyond it.
  PROXBASE_KERNEL Index choose_buckets(const T* __restrict keys, Index n, T low, T high) const {
    const auto [lesser, greater] = std::minmax(keys[n / 4], keys[n - n / 4]);
    const T offset = 8 * (std::clamp(keys[n / 2], lesser, greater) - low);
    const auto height = [=](T key) {
      return std::bit_cast<Bits>(abs(key - low) + offset) - std::bit_cast<Bits>(abs(offset));
    };
    const Index wanted = n <= kMostBuckets ? std::min(n + n / 2, kMostBuckets)
                                           : std::clamp<Index>(n / 256, 64, 1024);
    const int dropped = std::bit_width(height(high) / static_cast<Bits>(wanted));
    std::uint16_t* __restrict const buckets = buckets_;
    for (Index i = 0; i < n; ++i)
      buckets[i] = static_cast<std::uint16_t>(height(keys[i]) >> dropped);
    return static_cast<Index>(height(high) >> dropped) + 1;
  }

  /// Writes where each bucket ends, and returns the size of the fullest.
  PROXBASE_KERNEL Index deal(Items from, Items to, Index n, Index* __restrict ends,
                             Index count) const {
    const std::uint16_t* const buckets = buckets_;
    std::fill_n(ends, count, 0);
    for_each_place(
        n, [=](Index i) { return buckets[i]; }, [=](Index /*i*/, Index bucket) { ++ends[bucket]; });
    Index fullest = 0;
    for (Index bucket = 0, start = 0; bucket < count; ++bucket) {
      fullest = std::max(fullest, ends[bucket]);
      start += std::exchange(ends[bucket], start);
    }
    std::array<Index, 256> places;
    for (Index first = 0; first < n; first += std::ssize(places)) {
      const Index size = std::min<Index>(places.size(), n - first);
      for_each_place(
          size, [=](Index i) { return buckets[first + i]; },
          [&](Index i, Index bucket) { places[i] = ends[bucket]++; });
      move(from + first, to, size, places.data());
    }
    return fullest;
  }

  /// Sorts keys that are out of order only with those up to `reach` places away.
  PROXBASE_KERNEL static void settle(Items given, Items result, Index n, Index reach) {
    if (reach <= 0) return result.assign(given, n);
    constexpr Index kMargin = 2 * kSmall + V::width;
    std::array<T, kMostBuckets + 2 * kMargin> padded;
    std::array<Index, WithIndices ? kMostBuckets : 1> indices;
    std::array<T, kMostBuckets + V::width> places;
    const Items copy{padded.data() + kMargin, indices.data()};
    std::fill_n(padded.begin(), kMargin, static_cast<T>(-kInfinity));
    std::fill_n(copy.keys + n, kMargin, static_cast<T>(kInfinity));
    copy.assign(given, n);
    for (Index at = 0; at < n; at += V::width) {
      const V keys = V::load(copy.keys + at);
      V forward = V::counting_from(static_cast<T>(at));
      V back = 0;
      for (Index distance = 1; distance <= reach; ++distance) {
        forward += select(V::load(copy.keys + at + distance) < keys, 1, 0);
        back += select(V::load(copy.keys + at - distance) > keys, 1, 0);
      }
      (forward - back).store(&places[at]);
    }
    move(copy, result, n, places.data());
  }

  static void move(Items from, Items to, Index n, const auto* places) {
    for_each_place(
        n, [=](Index i) { return places[i]; },
        [=](Index i, Index place) { to.set(place, from, i); });
  }

  /// For keys that buckets do not part, such as infinite ones.
  PROXBASE_NOINLINE static void sort_by_comparing(Items given, Items spare, Items result, Index n) {
    if constexpr (WithIndices) {
      const std::span order(spare.indices, n);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](Index i) { return std::pair(given.keys[i], i); });
      for (Index i = 0; i < n; ++i) spare.set(i, given, order[i]);
      result.assign(spare, n);
    } else {
      std::sort(given.keys, given.keys + n);
      result.assign(given, n);
    }
  }

  Index most_buckets_;
  /// For each depth, where its buckets end.
  Index* ends_;
  /// The items, and then room for as many.
  Items items_;
  std::uint16_t* buckets_;
};

}  // namespace proxbase
