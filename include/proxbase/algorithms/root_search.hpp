#pragma once

#include <utility>

#include "proxbase/core/parallel/function_ref.hpp"
#include "proxbase/simd/math.hpp"

namespace proxbase {

/// A point of a nonincreasing function.
struct Probe {
  double at;
  double value;
};

/// Two probes with a root between them, or one probe twice.
struct Bracket {
  Probe low;
  Probe high;

  [[nodiscard]] double width() const { return high.at - low.at; }
  /// How far from `low` to `high` the line through them has its root.
  [[nodiscard]] double share() const {
    return low.value > high.value ? low.value / (low.value - high.value) : 0;
  }
  [[nodiscard]] double root() const { return low.at + share() * width(); }
  [[nodiscard]] bool holds_root() const { return low.value >= 0 && high.value <= 0; }
};

/// Finds a root of a continuous, nonincreasing function among the numbers of precision T: secant
/// steps bracket it, and regula falsi with the Illinois rule closes in. On a piecewise linear
/// function that is exact as soon as the bracket lies on one piece.
template <Precision T>
struct RootSearch {
  FunctionRef<double(double)> function;
  double lowest;
  double highest;
  /// Points nearer than this, or than their own rounding, are not told apart.
  double resolution;
  /// A value this small counts as a root.
  double tolerance;

  [[nodiscard]] Probe probe(double at) const {
    at = static_cast<T>(clamp(at, lowest, highest));
    return {at, function(at)};
  }

  /// From a first step of the given length. If the sign never changes the result is the probe at
  /// the end of the range, and if a value is NaN, that probe.
  [[nodiscard]] Bracket from(Probe last, double step) const {
    const double direction = last.value > 0 ? 1 : -1;
    const double end = static_cast<T>(direction > 0 ? highest : lowest);
    for (double growth = 2; abs(last.value) > tolerance && last.at != end;) {
      const Probe next = probe(last.at + direction * max(step, least_step(abs(last.at))));
      if (direction * next.value < -tolerance)
        return direction > 0 ? close({last, next}) : close({next, last});
      const double taken = abs(next.at - last.at);
      const double gained = abs(last.value) - abs(next.value);
      // A secant step that goes a little too far; where those gain little, ever longer strides.
      step = gained > 0 ? min(1.25 * taken * abs(next.value) / gained, 32 * growth * taken)
                        : growth * taken;
      if (!(gained > 0.75 * abs(last.value))) {
        step = max(step, growth * taken / 2);
        growth *= growth < 16 ? 2 : min(growth, 1e20);
      }
      last = next;
    }
    return {last, last};
  }

  [[nodiscard]] Bracket close(Bracket bracket) const {
    auto& [low, high] = bracket;
    Bracket weighted = bracket;
    double width_before = kInfinity;
    for (int round = 1, moved = 0;; ++round) {
      if (low.value <= tolerance) return {low, low};
      if (high.value >= -tolerance) return {high, high};
      const double margin = least_step(max(low.at, -high.at));
      if (bracket.width() <= 2 * least_step(max(-low.at, high.at))) return bracket;

      double guess = weighted.root();
      const bool stalled =
          round % 4 == 0 && bracket.width() > std::exchange(width_before, bracket.width()) / 4;
      if (stalled || !std::isfinite(guess)) guess = middle(low.at, high.at);
      Probe next = probe(clamp(guess, low.at + margin, high.at - margin));
      if (next.at <= low.at || next.at >= high.at) next = probe(low.at / 2 + high.at / 2);
      if (std::isnan(next.value)) return {next, next};

      // An end that stays twice running counts half, so that the next guess crosses the root.
      const int side = next.value > 0 ? 1 : -1;
      if (std::exchange(moved, side) == side) (side > 0 ? weighted.high : weighted.low).value /= 2;
      (side > 0 ? low : high) = (side > 0 ? weighted.low : weighted.high) = next;
    }
  }

 private:
  [[nodiscard]] double least_step(double magnitude) const {
    return max(max(resolution, kEpsilon<T> * magnitude), std::numeric_limits<T>::min());
  }

  /// Halves the range of exponents while that is wide, and then the interval.
  [[nodiscard]] double middle(double low, double high) const {
    const double inner = max(max(low, -high), least_step(0));
    const double outer = max(-low, high);
    return outer > 1024 * inner && (low >= 0 || high <= 0)
               ? std::copysign(std::sqrt(inner) * std::sqrt(outer), low + high)
           : low < 0 && high > 0 && outer > 1024 * min(-low, high) ? 0
                                                                   : low / 2 + high / 2;
  }
};

}  // namespace proxbase
