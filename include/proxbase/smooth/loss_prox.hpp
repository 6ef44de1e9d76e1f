#pragma once

#include <numeric>

#include "proxbase/smooth/any_loss.hpp"

namespace proxbase {

/// Solves z + step · loss′(z, y) = x for some entries at once, by Newton's method inside a bracket.
class LossProx {
 public:
  static constexpr Index kMostEntries = 256;
  using Numbers = std::array<double, kMostEntries>;

  /// The solutions, which last as long as the object. An x that is not finite stays as it is.
  /// `epsilon` is that of the precision in which they will be stored.
  PROXBASE_NOINLINE const double* solve(const AnyLoss& loss, Index n, const double* x,
                                        const double* y, const double* steps, double epsilon) {
    for_each_pack<double>(n, [&](auto lanes) {
      const V start = lanes.load(x);
      start.store(&z_[lanes.at]);
      V(-kInfinity).store(&low_[lanes.at]);
      V(kInfinity).store(&high_[lanes.at]);
      select(lanes.keep(abs(start) < kInfinity), kInfinity, 0).store(&last_move_[lanes.at]);
    });
    do {
      loss.evaluate({n, z_.data(), y, nullptr, slope_.data(), curvature_.data()});
    } while (advance(n, x, steps, epsilon));
    return z_.data();
  }

 private:
  using V = Pack<double>;

  /// One step for each entry that has not arrived. Returns whether any is left.
  PROXBASE_KERNEL bool advance(Index n, const double* targets, const double* steps,
                               double epsilon) {
    bool any_left = false;
    for_each_pack<double>(n, [&](auto lanes) {
      const FullLanes<double> own{lanes.at};
      const V last_move = own.load(last_move_.data());
      const auto moving = last_move > 0;
      const V z = own.load(z_.data());
      const V x = lanes.load(targets);
      const V pull = weighted_loss(lanes.load(steps), lanes.load(slope_.data()));
      const V residual = z - x + pull;
      // The residual rises at least as fast as z, which bounds the root from the other side too.
      const V low = max(own.load(low_.data()), z - max(residual, 0));
      const V high = min(own.load(high_.data()), z - min(residual, 0));
      own.store(low_.data(), low);
      own.store(high_.data(), high);

      const V reach = 1 / (1 + weighted_loss(lanes.load(steps), lanes.load(curvature_.data())));
      V next = multiply_add(-residual, reach, z);
      const V rounding = 2 * kEpsilon<double> * multiply_add(abs(x) + abs(pull), reach, abs(z));
      const auto is_pinned = abs(residual) < epsilon / 4 * abs(z);
      const auto done = is_pinned || (abs(next - z) <= rounding && rounding < kInfinity);
      const auto trusted = next >= low && next <= high && abs(next - z) < last_move * 0.5;
      if (const auto lost = moving && !(done || trusted); any(lost))
        next = select(lost, midpoints(lanes.at), next);

      next += zero_or_nan(residual);
      const auto goes_on = moving && !done && abs(next - z) > 0;
      own.store(z_.data(), select(moving, next, z));
      own.store(last_move_.data(), select(goes_on, abs(next - z), 0));
      any_left |= any(goes_on);
    });
    return any_left;
  }

  /// For a pack of brackets, the numbers that have as many doubles before them as after.
  [[nodiscard]] PROXBASE_NOINLINE V midpoints(Index at) const {
    const auto rank = [](double v) {
      return std::bit_cast<std::int64_t>(abs(v)) * (v < 0 ? -1 : 1);
    };
    std::array<double, V::width> middles;
    for (Index lane = 0; lane < V::width; ++lane) {
      const std::int64_t middle = std::midpoint(rank(low_[at + lane]), rank(high_[at + lane]));
      middles[lane] =
          std::copysign(std::bit_cast<double>(std::abs(middle)), static_cast<double>(middle));
    }
    return V::load(middles.data());
  }

  alignas(kCacheLine) Numbers z_;
  Numbers low_;
  Numbers high_;
  /// 0 for an entry that has arrived.
  Numbers last_move_;
  Numbers slope_;
  Numbers curvature_;
};

}  // namespace proxbase
