#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/simd/shuffle.hpp"

namespace proxbase {

/// The level τ = pivot − offset that cuts a given mass off the top of some keys. The pivot is the
/// smallest key kept, so that a mass far smaller than the keys is not lost in rounding.
struct Level {
  double pivot;
  double offset;

  [[nodiscard]] double value() const { return pivot - offset; }

  /// Whether a key is above τ.
  template <Real V>
  [[nodiscard]] auto keeps(V key) const {
    return excess(key) > 0;
  }

  /// max(key − τ, 0).
  template <Real V>
  [[nodiscard]] V excess(V key) const {
    return select(key < pivot, 0, (key - pivot) + offset);
  }
};

/// Solves Σ max(keyᵢ − τ, 0) = mass. A sample suggests a bound under τ, one pass sets aside the
/// keys above it, and Newton's method, which rises to τ and drops keys as it goes, works on those
/// alone.
template <Precision T>
class LevelSearch {
 public:
  /// The level, or `floor` if that is higher; NaN if a key is NaN or +∞, or all are −∞. `scratch`
  /// has room for n values and a pack.
  template <class Key>
  static Level find(const T* x, Index n, Key key, double mass, double floor, T* scratch) {
    if (n >= kSampledFrom) {
      const double bound = max(suggest_bound(x, n, key, mass, scratch), floor);
      const Level level = rise(scratch, filter(x, n, key, bound, scratch), bound, mass);
      if (std::isfinite(bound) && !(level.value() < bound && bound > floor))
        return at_least(level, floor);
    } else if (floor == 0) {
      // The keys above the floor may be too little to cut, which one short sum shows.
      const View<const T> keys(x, Entries{nullptr, n});
      if (sum_of(keys, [key](auto v) { return max(key(v), 0); }) <= mass) return {floor, 0};
    }
    const double top = largest(x, n, key);
    if (top <= floor && floor > -kInfinity) return {floor, 0};
    if (!std::isfinite(top)) return {kNaN, kNaN};
    const double bound = max(below(top - mass), floor);
    return at_least(rise(scratch, filter(x, n, key, bound, scratch), bound, mass), floor);
  }

 private:
  using V = Pack<T>;
  static constexpr Index kSampledFrom = 4096;

  struct Tally {
    Index count = 0;
    double excess = 0;
    double lowest = kInfinity;
    double highest = -kInfinity;
  };

  /// A number of precision T that is less than `value`, by at most three ulps; −∞ if none is.
  static double below(double value) {
    using Limits = std::numeric_limits<T>;
    const double lower = value - (abs(value) * 2 * Limits::epsilon() + Limits::denorm_min());
    return lower < Limits::lowest() ? -kInfinity : static_cast<T>(lower);
  }

  static Level at_least(Level level, double floor) {
    return level.value() <= floor ? Level{floor, 0} : level;
  }

  /// The level of a sample for half as much again as its share of the mass, lowered until it keeps
  /// some entries of every lane.
  template <class Key>
  static double suggest_bound(const T* x, Index n, Key key, double mass, T* scratch) {
    const Index packs = std::clamp<Index>(n / 64, 256, kSampledFrom / 2) / V::width;
    const Index stride = (n - V::width) / (packs - 1);
    V tops = -kInfinity;
    for (Index i = 0; i < packs; ++i) {
      const V keys = key(V::load(x + i * stride));
      keys.store(scratch + i * V::width);
      tops = max(tops, keys);
    }
    const Index size = packs * V::width;
    const double share = 1.5 * mass * static_cast<double>(size) / static_cast<double>(n);
    return below(
        min(find(scratch, size, Signed(), share, -kInfinity, scratch).value(), tops.smallest()));
  }

  /// Copies the keys above `bound`, and any NaN.
  template <class Key>
  PROXBASE_KERNEL static Index filter(const T* x, Index n, Key key, double bound, T* kept) {
    const auto is_above = [&](auto lanes) {
      const V keys = key(lanes.load(x));
      return std::pair(keys, lanes.keep(!(keys <= bound)));
    };
    return keep_marked(n, is_above, kept);
  }

  /// Drops the keys at or under `bound`, in place, and measures the rest from `origin`.
  PROXBASE_KERNEL static Tally tally(T* keys, Index n, double bound, double origin) {
    Tally result;
    V lowest = kInfinity;
    V highest = -kInfinity;
    for (Index first = 0; first < n; first += kBlock) {
      PackSum<T> excess;
      for_each_pack<T>(std::min(kBlock, n - first), [&](auto lanes) {
        const V v = lanes.load(keys + first);
        const Mask<T> kept = lanes.keep(!(v <= bound));
        excess.add(select(kept, v - origin, 0));
        lowest = min(lowest, select(kept, v, kInfinity));
        highest = max(highest, select(kept, v, -kInfinity));
        result.count += compress(v, kept.bits(), keys + result.count);
      });
      result.excess += excess.total();
    }
    result.lowest = lowest.smallest();
    result.highest = highest.largest();
    return result;
  }

  /// The level of the keys, which all exceed `bound`; −∞ if there are none.
  static Level rise(T* keys, Index n, double bound, double mass) {
    if (n == 0) return {-kInfinity, 0};
    // Steps stop a little short, so that no rounding carries them past the level.
    constexpr double kShort = 0.999;
    double origin = bound;
    for (;;) {
      const auto [count, excess, lowest, highest] = tally(keys, n, bound, origin);
      if (std::isnan(excess) || highest == kInfinity) return {kNaN, kNaN};
      const double step = (excess - mass) / static_cast<double>(n = count);
      if (origin == lowest && step <= 0) return {lowest, -step};
      const double newton = excess < kInfinity ? below(origin + kShort * step) : -kInfinity;
      bound = max(max(newton, below(highest - mass)), origin == lowest ? lowest : bound);
      if (bound >= highest) bound = lowest < highest ? lowest : below(highest);
      // Once no key is left to drop, measuring from the lowest gives the level exactly.
      origin = max(bound, lowest);
    }
  }
};

}  // namespace proxbase
