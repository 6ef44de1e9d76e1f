#pragma once

#include <bit>
#include <cstdint>
#include <numeric>

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase {

/// Orders the entries of an array by key, in time linear in their number.
///
/// An item is an index under the leading bits of its key, measured within the range that the keys
/// span. Three radix passes sort the items; the few runs whose leading bits agree are then sorted
/// in the same way within their own range. Keys compare as integers, so NaN is just the largest.
class Sorter {
 public:
  /// The indices in ascending order of key(x[i]). They last until the next call.
  template <class T, class Key>
  const Index* order(const T* x, Index n, Key key) const {
    auto* const items = workspace_.take<Item>(3 * n);
    Item* const ranks = items + 2 * n;
    for (Index i = 0; i < n; ++i) {
      ranks[i] = rank_of(key(x[i]));
      items[i] = static_cast<Item>(i);
    }
    sort(items, n, items + n, ranks, std::bit_width(static_cast<Item>(n)));
    return reinterpret_cast<const Index*>(items);
  }

 private:
  using Item = std::make_unsigned_t<Index>;
  static_assert(sizeof(Item) == sizeof(double));
  static constexpr int kPasses = 3;
  static constexpr int kWidestDigit = 11;
  static constexpr Index kFew = 32;

  /// An integer that orders as the number does, and makes one of the two zeros.
  static Item rank_of(double value) {
    const auto bits = std::bit_cast<Item>(std::isnan(value) ? kNaN : value + 0.0);
    return bits ^ (static_cast<Item>(std::bit_cast<Index>(bits) >> 63) | Item{1} << 63);
  }

  /// Sorts indices by their ranks.
  PROXBASE_NOINLINE static void sort(Item* indices, Index n, Item* spare, const Item* ranks,
                                     int index_bits) {
    if (n <= kFew) return sort_few(indices, n, ranks);
    Item low = ~Item{0};
    Item high = 0;
    bool sorted = true;
    for (Index i = 0; i < n; ++i) {
      const Item rank = ranks[indices[i]];
      sorted &= rank >= high;
      low = std::min(low, rank);
      high = std::max(high, rank);
    }
    if (sorted) return;

    const int digit =
        std::min({kWidestDigit, static_cast<int>(std::bit_width(static_cast<Item>(n))) - 1,
                  (64 - index_bits) / kPasses});
    const int dropped = std::max(0, static_cast<int>(std::bit_width(high - low)) - kPasses * digit);
    for (Index i = 0; i < n; ++i)
      spare[i] = (ranks[indices[i]] - low) >> dropped << index_bits | indices[i];
    radix_sort(spare, n, indices, index_bits, digit);

    const Item index_mask = (Item{1} << index_bits) - 1;
    for (Index first = 0, end = 0; first < n; first = end) {
      const Item leading = indices[first] >> index_bits;
      for (; end < n && indices[end] >> index_bits == leading; ++end) indices[end] &= index_mask;
      if (end - first > 1 && dropped > 0)
        sort(indices + first, end - first, spare, ranks, index_bits);
    }
  }

  /// Each goes to the place that counting the smaller ones gives it, which takes no branch.
  static void sort_few(Item* indices, Index n, const Item* ranks) {
    std::array<Item, kFew> given;
    std::array<Item, kFew> keys;
    for (Index i = 0; i < n; ++i) keys[i] = ranks[given[i] = indices[i]];
    for (Index i = 0; i < n; ++i) {
      Index place = 0;
      for (Index j = 0; j < n; ++j) place += keys[j] < keys[i] + (j < i);
      indices[place] = given[i];
    }
  }

  /// Sorts by the digits above the `skipped` bits; an odd number of passes ends in `to`.
  PROXBASE_NOINLINE static void radix_sort(Item* from, Index n, Item* to, int skipped, int digit) {
    const Item mask = (Item{1} << digit) - 1;
    std::array<std::array<Index, 1U << kWidestDigit>, kPasses> places;
    for (auto& counts : places) std::fill_n(counts.begin(), mask + 1, 0);
    for (Index i = 0; i < n; ++i) {
      const Item digits = from[i] >> skipped;
      ++places[0][digits & mask];
      ++places[1][digits >> digit & mask];
      ++places[2][digits >> 2 * digit];
    }
    for (auto& next : places) {
      std::exclusive_scan(next.begin(), next.begin() + mask + 1, next.begin(), Index{0});
      for (Index i = 0; i < n; ++i) to[next[from[i] >> skipped & mask]++] = from[i];
      std::swap(from, to);
      skipped += digit;
    }
  }

  Workspace workspace_;
};

}  // namespace proxbase
