#pragma once

#include <complex>

#include "proxbase/core/function.hpp"
#include "proxbase/simd/math.hpp"
#include "proxbase/simd/shuffle.hpp"

namespace proxbase {

/// Writes the magnitudes of n complex numbers, given as pairs.
template <class T>
PROXBASE_KERNEL void split_magnitudes(const T* pairs, Index n, T* out) {
  using V = Pack<T>;
  using Limits = std::numeric_limits<T>;
  for_each_pack<T>(n, [&](auto lanes) {
    const T* const first = pairs + 2 * lanes.at;
    const Index count = std::min(V::width, n - lanes.at);
    const auto half = [&](Index at) {
      return 2 * count >= at + V::width
                 ? V::load(first + at)
                 : PartialLanes<T>{at, std::max<Index>(2 * count - at, 0)}.load(first);
    };
    const V a = half(0);
    const V b = half(V::width);
    const V squares = add_pairs(a * a, b * b);
    lanes.store(out, sqrt(squares));
    const auto underflows =
        squares < Limits::min() / Limits::epsilon() && add_pairs(abs(a), abs(b)) > 0;
    const unsigned careful = (underflows || squares == kInfinity).bits();
    for (Index i = 0; careful != 0 && i < count; ++i) {
      if ((careful >> i & 1U) != 0) out[lanes.at + i] = std::hypot(first[2 * i], first[2 * i + 1]);
    }
  });
}

/// Writes numbers with the phases of `pairs` and the magnitudes `after`. It spoils `before`, their
/// present magnitudes, which needs a pack of padding. A zero counts as real.
template <class T>
void restore_phases(const T* pairs, const View<T>& before, const Input<T>& after, T* out) {
  const auto ratio = [](auto old, auto now) {
    return Evaluated<Pack<T>>{select(old == 0 && !(now == 0), 1, 0),
                              select(now == old, 1, now / old)};
  };
  const bool some_leave_zero = transform_and_sum(before, ratio, before, after) > 0;
  Repeater<T> repeated(before.data, 2);
  for_each_pack<T>(2 * before.size,
                   [&](auto lanes) { lanes.store(out, lanes.load(pairs) * repeated.next()); });
  for (Index i = 0; some_leave_zero && i < before.size; ++i) {
    if (std::isinf(before[i])) std::tie(out[2 * i], out[2 * i + 1]) = std::pair(after[i], 0);
  }
}

}  // namespace proxbase
