#pragma once

#include <complex>

#include "proxbase/core/function.hpp"
#include "proxbase/simd/math.hpp"
#include "proxbase/simd/shuffle.hpp"
#include "proxbase/simd/widen.hpp"

namespace proxbase {

namespace detail {

/// The two packs of real numbers that hold a pack of complex ones.
template <class T>
std::pair<FullLanes<T>, FullLanes<T>> halves(FullLanes<T> lanes) {
  return {{2 * lanes.at}, {2 * lanes.at + Pack<T>::width}};
}

/// Up to a whole pack at the end of an array.
template <class T>
struct TailLanes {
  Index at;
  Index size;

  Pack<T> load(const T* array) const {
    return size < Pack<T>::width ? PartialLanes<T>{at, size}.load(array)
                                 : FullLanes<T>{at}.load(array);
  }
  void store(T* array, Pack<T> values) const {
    size < Pack<T>::width ? PartialLanes<T>{at, size}.store(array, values)
                          : FullLanes<T>{at}.store(array, values);
  }
};

template <class T>
std::pair<TailLanes<T>, TailLanes<T>> halves(PartialLanes<T> lanes) {
  const Index first = std::min(2 * lanes.size, Pack<T>::width);
  return {{2 * lanes.at, first}, {2 * lanes.at + first, 2 * lanes.size - first}};
}

}  // namespace detail

/// Writes the magnitudes of n complex numbers, given as pairs. Memory idles during the roots, so it
/// fetches the pairs that will be `written` next.
template <class T>
PROXBASE_KERNEL void split_magnitudes(const T* pairs, Index n, T* out, const T* written) {
  using Limits = std::numeric_limits<T>;
  const auto is_unsafe = [](auto squares) {
    return squares < Limits::min() / Limits::epsilon() || squares == kInfinity;
  };
  for_each_pack<T>(n, [&](auto lanes) {
    const auto [first, second] = detail::halves(lanes);
    const Pack<T> a = first.load(pairs);
    const Pack<T> b = second.load(pairs);
    const Pack<T> squares = add_pairs(a * a, b * b);
    lanes.store(out, sqrt(squares));
    prefetch(written + first.at);
    if (!any(is_unsafe(squares))) return;
    for (unsigned left = (is_unsafe(squares) && add_pairs(abs(a), abs(b)) > 0).bits(); left != 0;
         left &= left - 1) {
      const Index i = lanes.at + std::countr_zero(left);
      out[i] = std::hypot(pairs[2 * i], pairs[2 * i + 1]);
    }
  });
}

/// Writes numbers with the phases of `pairs`, whose magnitudes are `before`, and the magnitudes
/// `after`. A zero counts as real.
template <class T>
PROXBASE_KERNEL void restore_phases(const T* pairs, Index n, const T* before, const T* after,
                                    T* out) {
  for_each_pack<T>(n, [&](auto lanes) {
    const Pack<T> old = lanes.load(before);
    const Pack<T> now = lanes.load(after);
    const Pack<T> ratio = select(now == old, 1, now / old);
    const auto [first, second] = detail::halves(lanes);
    first.store(out, first.load(pairs) * doubled<false>(ratio));
    second.store(out, second.load(pairs) * doubled<true>(ratio));
    for (unsigned left = (old == 0 && now > 0).bits(); left != 0; left &= left - 1) {
      const Index i = lanes.at + std::countr_zero(left);
      std::tie(out[2 * i], out[2 * i + 1]) = std::pair(after[i], T{0});
    }
  });
}

}  // namespace proxbase
