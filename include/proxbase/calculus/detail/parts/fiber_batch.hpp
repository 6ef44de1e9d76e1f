#pragma once

#include "proxbase/calculus/detail/affine/affine.hpp"
#include "proxbase/calculus/detail/conjugate/group_balls.hpp"
#include "proxbase/calculus/detail/parts/by_parts.hpp"
#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/groups/sparse_group_norm_l2.hpp"
#include "proxbase/norms/norm_l2.hpp"
#include "proxbase/sets/ind_ball_l2.hpp"

namespace proxbase {

/// f on each of many fibers that lie side by side. Where f is a group penalty of one group, in any
/// affine form, they are the groups of one call, which is much quicker than a call for each short
/// fiber.
template <FunctionType F>
class FiberBatch {
 public:
  FiberBatch(const F& f, Index length) : f_(f), fiber_{{length}} {
    auto [core, form] = affine_parts(f);
    if (length > 0) of_groups_ = grouped(core, length);
    if (!of_groups_ || form.is_identity()) return;
    d_ = std::exchange(form.d, 0);
    of_groups_ = Affine<typename decltype(of_groups_)::value_type>(f.name(), *of_groups_, form);
  }

  /// The group penalty that equals the sum over the fibers, if there is one.
  [[nodiscard]] std::optional<AnyFunction> as_groups() const {
    return d_ == 0 ? of_groups_ : std::nullopt;
  }

  /// Runs a call on `count` fibers.
  template <class T>
  double run(const Operands<T>& all, Index count) const {
    const Index length = fiber_.shape.size();
    if (of_groups_)
      return all.run(*of_groups_, Layout{{count, length}}) + d_ * static_cast<double>(count);
    double total = 0;
    for (Index fiber = 0; fiber < count; ++fiber) total += all.from(fiber * length).run(f_, fiber_);
    return total;
  }

 private:
  template <class Core>
  static std::optional<AnyFunction> grouped(const Core& f, Index length) {
    const auto is_whole = [&](const auto* penalty) {
      return penalty && penalty->groups().count(length) == 1 && penalty->groups().covers(length);
    };
    if (const auto* const norm = as<NormL2>(f)) return GroupNormL2(norm->lam(), length, 1.0);
    if (const auto* const ball = as<IndBallL2>(f)) return GroupBalls(ball->r(), length, 1.0);
    if (const auto* const one = as<GroupNormL2>(f); is_whole(one))
      return GroupNormL2(one->lam(), length, one->group_weights().scalar());
    if (const auto* const one = as<SparseGroupNormL2>(f); is_whole(one))
      return SparseGroupNormL2(one->lam1(), one->lam2(), length, one->group_weights().scalar());
    return std::nullopt;
  }

  F f_;
  Layout fiber_;
  std::optional<AnyFunction> of_groups_;
  /// The constant of the form, which each fiber has once.
  double d_ = 0;
};

}  // namespace proxbase
