#pragma once

#include "proxbase/calculus/detail/conjugate/group_balls.hpp"
#include "proxbase/calculus/detail/parts/blockwise.hpp"
#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/groups/sparse_group_norm_l2.hpp"
#include "proxbase/norms/norm_l2.hpp"
#include "proxbase/sets/ind_ball_l2.hpp"

namespace proxbase {

/// f on each of many fibers that lie side by side. Where f is a group penalty of one group, they
/// are the groups of one call, which is much quicker than a call for each short fiber.
template <FunctionType F>
class FiberBatch {
 public:
  FiberBatch(const F& f, Index length) : f_(f), fiber_{{length}} {
    if (length == 0) return;
    const auto is_whole = [&](const auto* penalty) {
      return penalty && penalty->groups().count(length) == 1 && penalty->groups().covers(length);
    };
    if (const auto* const norm = as<NormL2>(f)) groups_.emplace(norm->lam(), length, 1.0);
    if (const auto* const ball = as<IndBallL2>(f)) balls_.emplace(ball->r(), length, 1.0);
    if (const auto* const one = as<GroupNormL2>(f); is_whole(one))
      groups_.emplace(one->lam(), length, one->group_weights().scalar());
    if (const auto* const one = as<SparseGroupNormL2>(f); is_whole(one)) {
      sparse_groups_.emplace(one->lam1(), one->lam2(), length, one->group_weights().scalar());
    }
  }

  /// Adds up `kernel(g, layout, operands)` over `count` fibers.
  template <class T, class Kernel>
  double run(const Operands<T>& all, Index count, const Kernel& kernel) const {
    const Index length = fiber_.shape.size();
    if (groups_) return kernel(*groups_, Layout{{count * length}}, all);
    if (balls_) return kernel(*balls_, Layout{{count * length}}, all);
    if (sparse_groups_) return kernel(*sparse_groups_, Layout{{count * length}}, all);
    double total = 0;
    for (Index fiber = 0; fiber < count; ++fiber)
      total += kernel(f_, fiber_, all.from(fiber * length));
    return total;
  }

 private:
  F f_;
  Layout fiber_;
  std::optional<GroupNormL2> groups_;
  std::optional<GroupBalls> balls_;
  std::optional<SparseGroupNormL2> sparse_groups_;
};

}  // namespace proxbase
