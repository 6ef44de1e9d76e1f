#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/algorithms/level.hpp"
#include "proxbase/algorithms/root_search.hpp"
#include "proxbase/algorithms/thresholding.hpp"
#include "proxbase/core/kernels.hpp"

namespace proxbase {

/// The projection that lowers all keys together, and clips them at zero, until they add up to
/// `mass`: onto a simplex, or for magnitudes onto an ℓ1 ball. Keys fall in proportion to their
/// steps.
template <class Key>
struct LevelProjection {
  double mass;
  /// 0 if keys may only fall, and −∞ if they may also rise.
  double floor;

  /// Returns the level, which is the floor if the constraint is slack.
  template <class T>
  double apply(const Input<T>& x, Step<T> gamma, const View<T>& out, T* scratch) const {
    if (!gamma.is_scalar() && x.size > 0) return with_steps<T>(x, gamma.entries, out, scratch);
    const Level level = LevelSearch<T>::find(x.data, x.size, Key(), mass, floor, scratch);
    transform(out, [level](auto v) { return restored(v, level.excess(Key()(v))); }, x);
    return level.value();
  }

  /// The same in each lane. Returns zeros, or NaN where a key is not finite.
  template <class T, Index Length>
  Pack<T> operator()(Bundle<T, Length>& x) const {
    const Levels<T> levels = levels_of(x, Key(), Pack<T>(mass), floor);
    x.map([levels](Pack<T> v) { return restored(v, levels.excess(Key()(v))); });
    return levels.depth * 0;
  }

  /// The entries that stay follow v, less what would change their total.
  template <class T>
  void derivative(const Input<T>& x, const Input<T>& v, Step<T> gamma, const View<T>& out,
                  T* scratch) const {
    // With one step the result need not be written: the level tells which entries stay.
    Level level{0, 0};
    if (gamma.is_scalar())
      level = LevelSearch<T>::find(x.data, x.size, Key(), mass, floor, scratch);
    const double height = gamma.is_scalar() ? level.value() : apply<T>(x, gamma, out, scratch);
    if (std::isnan(height)) return void(fill_nan(out));
    if (height == floor && std::same_as<Key, Magnitude>) return assign(out, v);
    const View<const T> keys = gamma.is_scalar() ? x : View<const T>(out);
    const auto stays = [level](auto at) { return level.keeps(Key()(at)); };
    const auto sign = [stays](auto at) {
      return select(stays(at), restored(at, decltype(at)(1)), 0);
    };
    const auto follow =
        [=, rate = height == floor ? 0 : rate_of_level<T>(keys, v, gamma.entries, sign)](
            auto at, auto along, auto step) {
          if (!any(stays(at))) return Pack<T>(0);
          return select(stays(at), along - sign(at) * step * rate, 0);
        };
    transform(out, follow, keys, v, Step<T>{1, gamma.entries});
  }

 private:
  template <class T>
  static constexpr double kFar = std::numeric_limits<T>::max() / 1024;

  template <Real V>
  static V restored(V x, V key) {
    if constexpr (std::same_as<Key, Magnitude>) return thresholded(x, key == 0, key);
    return key;
  }

  /// A key after its fall to a level, where `unit` is the reciprocal of the longest step.
  template <Real V>
  static V lowered(V x, V step, double unit, double level) {
    return max(multiply_add(step * unit, -level, Key()(x)), 0);
  }

  /// The levels on either side of the one sought; NaN unless the keys are finite.
  template <class T>
  Bracket search(const Input<T>& x, const T* steps, double unit) const {
    const auto excess = [&](double level) {
      return sum_of(
                 x, [=](auto v, auto step) { return lowered(v, step, unit, level); }, steps) -
             mass;
    };
    const RootSearch<T> root{excess, max(floor, -kFar<T>), kFar<T>,
                             kEpsilon<T> * mass / static_cast<double>(x.size), kEpsilon<T> * mass};
    const Probe start = root.probe(0);
    if (!std::isfinite(start.value)) return {{kNaN, kNaN}, {kNaN, kNaN}};
    return root.from(start, abs(start.value) / static_cast<double>(x.size));
  }

  /// Some of the entries have a level no higher than all of them do. One pass sets aside those that
  /// are above it, and the search reads no others.
  template <class T>
  Bracket search_among_few(const Input<T>& x, const T* steps, double unit, T* scratch) const {
    constexpr Index kShare = 32;
    if (x.size < kShare * 128) return search(x, steps, unit);
    const double bound = search_among_few(x.part(0, x.size / kShare), steps, unit, scratch).low.at;
    T* const kept_steps = scratch + x.size / 2;
    Index kept = 0;
    for (Index first = 0; first < x.size; first += kBlock) {
      if (kept + kBlock + Pack<T>::width > x.size / 2) return search(x, steps, unit);
      const auto keep = [&](const T* values, T* to) {
        const auto is_above = [&](auto lanes) {
          const Pack<T> key =
              lowered(lanes.load(x.data + first), lanes.load(steps + first), unit, bound);
          return std::pair(lanes.load(values + first), lanes.keep(!(key <= 0)));
        };
        return keep_marked(std::min(kBlock, x.size - first), is_above, to + kept);
      };
      keep(steps, kept_steps);
      kept += keep(x.data, scratch);
    }
    if (kept == 0) return search(x, steps, unit);
    const Bracket found = search<T>({scratch, Entries{nullptr, kept}}, kept_steps, unit);
    return found.low.at >= bound ? found : search(x, steps, unit);
  }

  template <class T>
  double with_steps(const Input<T>& x, const T* steps, const View<T>& out, T* scratch) const {
    const double unit = 1 / largest(steps, x.size, Signed());
    const Bracket found = search_among_few(x, steps, unit, scratch);
    if (std::isnan(found.low.at)) return fill_nan(out);
    if (found.low.at < -kFar<T> / 2 && found.low.value < 0)
      return after_recentering<T>(x, steps, out, scratch);
    const auto between = [=, share = found.share()](auto v, auto step) {
      const auto low = lowered(v, step, unit, found.low.at);
      return restored(v, multiply_add(lowered(v, step, unit, found.high.at) - low, share, low));
    };
    transform(out, between, x, steps);
    return found.root();
  }

  /// For keys so low that no level reaches them, as when all are masked by the lowest number. The
  /// key that would be the first to pass zero is raised to it, and the others with it.
  template <class T>
  double after_recentering(const Input<T>& x, const T* steps, const View<T>& out,
                           T* scratch) const {
    const auto rise = [&](Index i, Index j) { return static_cast<double>(steps[i]) / steps[j]; };
    Index first = 0;
    for (Index i = 1; i < x.size; ++i) {
      if (x[first] == -kInfinity || x[i] > x[first] * rise(i, first)) first = i;
    }
    const double key = x[first];
    if (!(key < 0 && key > -kInfinity)) return fill_nan(out);
    for (Index i = 0; i < x.size; ++i) out[i] = static_cast<T>(min(x[i] - key * rise(i, first), 0));
    return with_steps<T>(out, steps, out, scratch);
  }
};

}  // namespace proxbase
