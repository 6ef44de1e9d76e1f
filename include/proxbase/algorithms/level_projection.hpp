#pragma once

#include "proxbase/algorithms/derivatives.hpp"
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
    if (!gamma.is_scalar() && x.size > 0) return with_steps<T>(x, gamma.entries, out);
    const Level level = LevelSearch<T>::find(x.data, x.size, Key(), mass, floor, scratch);
    transform(out, [level](auto v) { return restored(v, level.excess(Key()(v))); }, x);
    return level.value();
  }

  /// The entries that stay follow v, less what would change their total.
  template <class T>
  void derivative(const Input<T>& x, const Input<T>& v, Step<T> gamma, const View<T>& out,
                  T* scratch) const {
    const double level = apply<T>(x, gamma, out, scratch);
    if (level == floor)
      return std::same_as<Key, Magnitude> ? assign(out, v) : keep_on_support<T>(out, v, out);
    const auto sign = [](auto z) { return select(z == 0, 0, with_sign_of(z, zero_or_nan(z) + 1)); };
    const double rise = sum_of(out, [sign](auto z, auto along) { return sign(z) * along; }, v.data);
    const double weight =
        sum_of(out, [](auto z, auto step) { return select(z == 0, 0, step); }, gamma);
    const auto follow = [sign, rate = rise / weight](auto z, auto along, auto step) {
      return select(z == 0, 0, along - sign(z) * step * rate);
    };
    transform(out, follow, out, v, gamma);
  }

 private:
  template <Real V>
  static V restored(V x, V key) {
    if constexpr (std::same_as<Key, Magnitude>) return thresholded(x, key == 0, key);
    return key;
  }

  template <class T>
  double with_steps(const Input<T>& x, const T* steps, const View<T>& out) const {
    const double unit = 1 / largest(steps, x.size, Signed());
    const auto lowered = [unit](auto v, auto step, double level) {
      return max(multiply_add(step * unit, -level, Key()(v)), 0);
    };
    const auto excess = [&](double level) {
      return sum_of(x, [=](auto v, auto step) { return lowered(v, step, level); }, steps) - mass;
    };
    constexpr double kFar = std::numeric_limits<T>::max() / 1024;
    const RootSearch<T> search{excess, max(floor, -kFar), kFar,
                               kEpsilon<T> * mass / static_cast<double>(x.size),
                               kEpsilon<T> * mass};
    const Probe start = search.probe(0);
    if (!std::isfinite(start.value)) return fill_nan(out);
    const Bracket found = search.from(start, abs(start.value) / static_cast<double>(x.size));
    if (found.low.at < -kFar / 2 && found.low.value < 0) return after_recentering<T>(x, steps, out);
    const auto between = [=, share = found.share()](auto v, auto step) {
      const auto low = lowered(v, step, found.low.at);
      return restored(v, multiply_add(lowered(v, step, found.high.at) - low, share, low));
    };
    transform(out, between, x, steps);
    return found.root();
  }

  /// For keys so low that no level reaches them, as when all are masked by the lowest number. The
  /// key that would be the first to pass zero is raised to it, and the others with it.
  template <class T>
  double after_recentering(const Input<T>& x, const T* steps, const View<T>& out) const {
    const auto rise = [&](Index i, Index j) { return static_cast<double>(steps[i]) / steps[j]; };
    Index first = 0;
    for (Index i = 1; i < x.size; ++i) {
      if (x[first] == -kInfinity || x[i] > x[first] * rise(i, first)) first = i;
    }
    const double key = x[first];
    if (!(key < 0 && key > -kInfinity)) return fill_nan(out);
    for (Index i = 0; i < x.size; ++i) out[i] = static_cast<T>(min(x[i] - key * rise(i, first), 0));
    return with_steps<T>(out, steps, out);
  }
};

}  // namespace proxbase
