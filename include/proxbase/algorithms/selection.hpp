#pragma once

#include <cstdint>

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/simd/shuffle.hpp"

namespace proxbase {

/// Where the k largest keys end: they are those above `threshold`, and `ties_kept` of the `ties`
/// equal to it. The threshold is NaN if a key is.
struct Cut {
  double threshold;
  Index ties;
  Index ties_kept;
};

/// Quickselect without a branch on the data: one pass counts the keys on either side of a pivot,
/// and another keeps the side that holds the answer. A sample places the pivot to make that side
/// small.
template <Precision T>
class Selection {
 public:
  /// For 1 ≤ k ≤ n. `scratch` has room for n values and a pack.
  template <class Key>
  static Cut find(const T* x, Index n, Key key, Index k, T* scratch) {
    Selection state{n, k, scratch};
    std::optional<Cut> cut = state.narrow(x, key);
    while (!cut) cut = state.narrow(scratch, Signed());
    return *cut;
  }

 private:
  using V = Pack<T>;

  Selection(Index n, Index k, T* scratch) : n_(n), k_(k), scratch_(scratch) {}

  template <class Key>
  T draw_pivot(const T* x, Key key) {
    const auto draw = [&] {
      seed_ = seed_ * 6364136223846793005U + 1442695040888963407U;
      const double place = static_cast<double>(seed_ >> 12U) * 0x1p-52 * static_cast<double>(n_);
      const T v = key(x[std::min(static_cast<Index>(place), n_ - 1)]);
      return std::isnan(v) ? 0 : v;
    };
    if (n_ < 256) return draw();
    std::array<T, 128> sample;
    const Index size = std::clamp<Index>(n_ / 256, 5, sample.size());
    std::generate_n(sample.begin(), size, draw);
    const double share = static_cast<double>(k_) / static_cast<double>(n_);
    const double expected = share * static_cast<double>(size);
    const double margin = std::copysign(1.5 * std::sqrt(expected * (1 - share)) + 0.5, 0.5 - share);
    const auto pivot =
        sample.begin() + std::clamp<Index>(static_cast<Index>(expected + margin), 0, size - 1);
    std::nth_element(sample.begin(), pivot, sample.begin() + size, std::greater<>());
    return *pivot;
  }

  template <class Key>
  PROXBASE_NOINLINE std::optional<Cut> narrow(const T* x, Key key) {
    const T pivot = draw_pivot(x, key);
    const auto [above, ties, has_nan] = count_around(x, n_, key, pivot);
    if (has_nan) return Cut{kNaN, 0, 0};
    if (k_ > above && k_ <= above + ties) return Cut{pivot, ties, k_ - above};
    n_ = keep_side(x, n_, key, pivot, k_ <= above ? 1 : -1, scratch_);
    if (k_ > above) k_ -= above + ties;
    return std::nullopt;
  }

  template <class Key>
  PROXBASE_KERNEL static std::tuple<Index, Index, bool> count_around(const T* x, Index n, Key key,
                                                                     T pivot) {
    Index above = 0;
    Index ties = 0;
    Mask<T> nan = V(0) > 0;
    for_each_pack<T>(n, [&](auto lanes) {
      const V keys = key(lanes.load(x));
      above += count(lanes.keep(keys > pivot));
      ties += count(lanes.keep(keys == pivot));
      nan = nan || is_nan(keys);
    });
    return {above, ties, any(nan)};
  }

  template <class Key>
  PROXBASE_KERNEL static Index keep_side(const T* x, Index n, Key key, T pivot, T side, T* kept) {
    const auto is_on_side = [&](auto lanes) {
      const V keys = key(lanes.load(x));
      return std::pair(keys, lanes.keep(keys * side > pivot * side));
    };
    return keep_marked(n, is_on_side, kept);
  }

  Index n_;
  Index k_;
  T* scratch_;
  std::uint64_t seed_ = 1;
};

namespace detail {

/// How many leading entries hold the first `wanted` keys that equal `tie`.
template <class T, class Key>
Index length_holding(const T* keys, Index n, Key key, T tie, Index wanted) {
  Index at = 0;
  for (; at + Pack<T>::width <= n; at += Pack<T>::width) {
    const Index here = count(key(Pack<T>::load(keys + at)) == tie);
    if (here >= wanted) break;
    wanted -= here;
  }
  for (; wanted > 0; ++at) wanted -= key(keys[at]) == tie;
  return at;
}

}  // namespace detail

/// Writes x with all but the entries of its k largest keys zeroed; ties go to the earlier flat
/// index. If a key is NaN, so is the whole result, and this returns false.
template <class T, class Key>
bool keep_largest(const Input<T>& x, const T* keys, Key key, Index k, const View<T>& out,
                  const Workspace& workspace) {
  if (x.size == 0) return true;
  workspace.take<Index>(x.size);  // as much as ties may need, so that it is allocated once
  const Cut cut = Selection<T>::find(keys, x.size, key, std::clamp<Index>(k, 1, x.size),
                                     workspace.take<T>(x.size));
  if (std::isnan(cut.threshold)) {
    fill_nan(out);
    return false;
  }
  const auto threshold = static_cast<T>(cut.threshold);
  const auto keep_from = [&](T least, Index first, Index end) {
    transform(
        out.part(first, end - first),
        [key](auto v, auto rank, auto bar) { return select(key(rank) >= bar, v, 0); },
        x.data + first, keys + first, least);
  };
  if (k == 0) {
    std::fill_n(out.data, out.size, 0);
  } else if (cut.ties_kept == cut.ties) {
    keep_from(threshold, 0, x.size);
  } else if (x.indices == nullptr && x.layout->order == Order::C) {
    const Index length = detail::length_holding(keys, x.size, key, threshold, cut.ties_kept);
    keep_from(threshold, 0, length);
    keep_from(threshold < kInfinity ? std::nextafter(threshold, static_cast<T>(kInfinity))
                                    : static_cast<T>(kNaN),
              length, x.size);
  } else {
    Index* const tied = workspace.take<Index>(x.size);
    for (Index i = 0, found = 0; found < cut.ties; ++i) {
      if (key(keys[i]) == threshold) tied[found++] = x.flat_index(i);
    }
    std::nth_element(tied, tied + cut.ties_kept, tied + cut.ties);
    for (Index i = 0; i < x.size; ++i) {
      const T rank = key(keys[i]);
      out[i] = rank > threshold || (rank == threshold && x.flat_index(i) < tied[cut.ties_kept])
                   ? x[i]
                   : 0;
    }
  }
  return true;
}

}  // namespace proxbase
