#pragma once

#include "proxbase/algorithms/selection.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// The set lower ≤ zᵢ ≤ upper with least ≤ Σ zᵢ ≤ most, for a finite `lower`.
struct CappedSimplex {
  double lower;
  double upper;
  double least;
  double most;

  /// The largest ⟨x, z⟩: from `lower` everywhere, the mass that is allowed goes to the largest
  /// entries.
  template <class T>
  double support(const View<const T>& x, const Workspace& workspace) const {
    const auto n = static_cast<double>(x.size);
    const double room = upper - lower;
    const double positive = sum_of(x, [](auto v) { return select(v > 0, 1, zero_or_nan(v)); });
    const double mass = clamp(weigh(positive, room), least - n * lower, most - n * lower);
    const double rounding = kMembership<double> * (min(abs(least), abs(most)) + n * abs(lower));
    if (mass < -rounding || mass > weigh(n, room) + rounding)
      fail("Conjugate", "the set of f is empty for x of ", x.size, " entries");
    const double base = lower == 0 ? zero_or_nan(positive) : lower * sum_of(x, Signed());
    if (!(mass > 0 && room > 0) || x.size == 0) return base;
    const auto rank = static_cast<Index>(clamp(std::ceil(mass / room), 1, n));
    const double level =
        Selection<T>::find(x.data, x.size, Signed(), rank, workspace.take<T>(x.size)).threshold;
    return base + mass * level +
           weigh(sum_of(x, [level](auto v) { return max(v - level, 0); }), room);
  }
};

}  // namespace proxbase
