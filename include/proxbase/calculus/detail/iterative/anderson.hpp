#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// Anderson's acceleration of a fixed-point iteration s ↦ g(s): the next point is the mixture of
/// the last few results whose residuals g(s) − s would cancel best.
template <Precision T>
class Anderson {
 public:
  static constexpr Index kMemory = 6;

  /// Residuals are measured in multiples of `scale`, which keeps their squares in range.
  Anderson(Index size, double scale, const Workspace& workspace)
      : layout_{{size}}, unit_(1 / scale), memory_(workspace.take<T>(2 * (kMemory + 1) * size)) {}

  void forget() { rounds_ = 0; }

  /// The result of the last round, before any extrapolation.
  [[nodiscard]] View<const T> last_result() const { return slot(kMemory, kResult); }

  /// Notes a round that led to `state` by the move `residual`, and replaces `state` by a better
  /// guess. Returns whether it did. It goes no farther than `reach` in a straight line.
  bool extrapolate(const View<T>& state, const Input<T>& residual, double reach) {
    const Index used = std::min(rounds_, kMemory);
    const Index newest = (rounds_ + kMemory - 1) % kMemory;
    if (rounds_++ > 0) {
      combine<T>(slot(newest, kResult), 1, state, -1, slot(kMemory, kResult));
      combine<T>(slot(newest, kResidual), 1, residual, -1, slot(kMemory, kResidual));
    }
    assign<T>(slot(kMemory, kResult), state);
    assign(slot(kMemory, kResidual), residual);
    if (used == 0) {
      stride_ = 1;
      return false;
    }

    std::array<double, kMemory> weights{};
    for (Index j = 0; j < used; ++j) {
      gram_[j][newest] = gram_[newest][j] = dot(slot(j, kResidual), slot(newest, kResidual));
      weights[j] = dot(slot(j, kResidual), residual);
    }
    // While the residual stays the same the iteration walks a line, and mixing cannot help.
    if (const double length = dot(residual, residual); gram_[newest][newest] <= 1e-8 * length) {
      stride_ = min(2 * stride_, reach * unit_ / std::sqrt(length));
      combine<T>(state, 1, state, stride_, residual);
      return true;
    }
    stride_ = 1;
    if (!solve(weights, used)) return false;
    for (Index j = 0; j < used; ++j) combine<T>(state, 1, state, -weights[j], slot(j, kResult));
    return true;
  }

 private:
  static constexpr Index kResult = 0;
  static constexpr Index kResidual = 1;

  /// Differences between rounds, and in the last slot the latest round itself.
  [[nodiscard]] View<T> slot(Index j, Index kind) const {
    return {memory_ + (2 * j + kind) * layout_.shape.size(), layout_};
  }

  [[nodiscard]] double dot(const Input<T>& a, const Input<T>& b) const {
    return sum_of(a, [unit = unit_](auto u, auto v) { return (u * unit) * (v * unit); }, b.data);
  }

  /// The least-squares weights, by elimination on the slightly damped normal equations.
  bool solve(std::array<double, kMemory>& weights, Index used) const {
    auto system = gram_;
    for (Index j = 0; j < used; ++j) system[j][j] *= 1 + max(1e-10, 16 * kEpsilon<T>);
    for (Index j = 0; j < used; ++j) {
      if (!(system[j][j] > 0)) return false;
      for (Index i = 0; i < used; ++i) {
        const double factor = i == j ? 0 : system[i][j] / system[j][j];
        for (Index k = j; k < used; ++k) system[i][k] -= factor * system[j][k];
        weights[i] -= factor * weights[j];
      }
    }
    for (Index j = 0; j < used; ++j) weights[j] /= system[j][j];
    return std::all_of(weights.begin(), weights.end(),
                       [](double weight) { return abs(weight) < 1e6; });
  }

  Layout layout_;
  double unit_;
  T* memory_;
  std::array<std::array<double, kMemory>, kMemory> gram_{};
  Index rounds_ = 0;
  double stride_ = 1;
};

}  // namespace proxbase
