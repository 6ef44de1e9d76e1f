#pragma once

// Norms, levels and ranks of a short vector in each lane.

#include "proxbase/algorithms/reductions.hpp"

namespace proxbase {

/// NaN in place of infinity, which may come of the precision of the lanes alone.
template <class T>
Pack<T> finite_or_nan(Pack<T> values) {
  return multiply_add(values, 0, values);
}

/// The Euclidean norms of the entries from `first` on; NaN where their squares leave the range.
template <class T, Index Length>
Pack<T> lengths_of(const Bundle<T, Length>& x, Index first = 0) {
  Pack<T> squares = 0;
  Pack<T> top = 0;
  x.for_each([&](Index i) {
    if (i < first) return;
    squares = multiply_add(x[i], x[i], squares);
    top = max(top, abs(x[i]));
  });
  return sqrt(select(is_safe_square<T>(squares) || top == 0, squares, kNaN));
}

/// Scales each vector to the length that `op` gives for its own, as an Evaluated, and returns the
/// values. The ratio of the two lengths must be in range: see `zero_if_safe_length`.
template <class T, Index Length, class Op>
Pack<T> map_lengths(Bundle<T, Length>& x, const Op& op) {
  const Pack<T> length = lengths_of(x);
  const Evaluated<Pack<T>> result = op(length);
  const Pack<T> ratio = result.point / max(length, std::numeric_limits<T>::min());
  x.map([ratio](Pack<T> v) { return v * ratio; });
  return multiply_add(length, 0, result.value);
}

/// The value of an indicator that scales vectors to the length r; NaN if r is too extreme for that.
template <class T>
Pack<T> zero_if_safe_length(Pack<T> r) {
  return select(is_safe_square<T>(r * r), 0, kNaN);
}

/// Projects onto the Euclidean balls of radius r.
template <class T, Index Length>
Pack<T> limit_lengths(Bundle<T, Length>& x, Like<Pack<T>> r) {
  const Pack<T> value = select(r == 0 || r > 1, 0, zero_if_safe_length(r));
  return map_lengths(x, [=](Pack<T> length) { return Evaluated<Pack<T>>{value, min(length, r)}; });
}

/// The levels top − depth. Measured from the top, a mass far smaller than the keys is not lost.
template <class T>
struct Levels {
  Pack<T> top;
  Pack<T> depth;

  [[nodiscard]] Pack<T> value() const { return top - depth; }
  [[nodiscard]] Pack<T> excess(Pack<T> key) const { return max((key - top) + depth, 0); }
};

/// The level that cuts `mass` off the keys, or `floor` if that is higher; NaN unless the keys are
/// finite. As in LevelSearch, Newton's method rises to it.
template <class T, Index Length, class Key>
Levels<T> levels_of(const Bundle<T, Length>& x, Key key, Pack<T> mass, double floor) {
  using V = Pack<T>;
  V top = floor;
  V invalid = 0;
  x.for_each([&](Index i) {
    top = max(top, key(x[i]));
    invalid += x[i] * 0;
  });
  const V deepest = top - floor;
  V depth = min(mass, deepest);
  for (V last_count = kInfinity;;) {
    V total = 0;
    V count = 0;
    x.for_each([&](Index i) {
      const V above = (key(x[i]) - top) + depth;
      total += max(above, 0);
      count += select(above > 0, 1, 0);
    });
    // A lane that has dropped no key has arrived, and stays put whatever its neighbours do.
    const auto moving = count < last_count && total > mass;
    if (!any(moving)) break;
    depth = select(moving, depth - (total - mass) / count, depth);
    last_count = select(moving, count, 0);
  }
  const auto at_floor = depth == deepest;
  return {select(at_floor, floor, top), select(at_floor, 0, depth) + (invalid + depth * 0)};
}

/// Zeroes all but the k largest magnitudes, the earlier of equal ones. A NaN spreads over its lane.
/// Returns 0, or NaN there.
template <class T, Index Length>
Pack<T> keep_largest_of(Bundle<T, Length>& x, Index k) {
  using V = Pack<T>;
  std::array<V, kLongestInLanes> ranks;
  V invalid = 0;
  x.for_each([&](Index i) {
    const V magnitude = abs(x[i]);
    V beaten = 0;
    for (Index j = 0; j < i; ++j) {
      const V wins = select(magnitude > abs(x[j]), 1, 0);
      ranks[j] += wins;
      beaten += wins;
    }
    ranks[i] = static_cast<double>(i) - beaten;
    invalid += zero_or_nan(magnitude);
  });
  x.for_each([&](Index i) { x[i] = select(ranks[i] < static_cast<double>(k), x[i], 0) + invalid; });
  return invalid;
}

}  // namespace proxbase
