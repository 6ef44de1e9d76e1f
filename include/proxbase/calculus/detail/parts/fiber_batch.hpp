#pragma once

#include "proxbase/calculus/detail/affine/affine.hpp"
#include "proxbase/calculus/detail/conjugate/group_balls.hpp"
#include "proxbase/calculus/detail/parts/by_parts.hpp"
#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/groups/sparse_group_norm_l2.hpp"
#include "proxbase/norms/norm_l2.hpp"
#include "proxbase/sets/ind_ball_l2.hpp"

namespace proxbase {

/// f on each of many fibers, with as few calls as it allows: a short fiber costs less than a call.
/// Its value and prox may take a fiber in each lane, a separable f takes their entries together,
/// and a group penalty of one group, in any affine form, takes them as its groups.
template <FunctionType F>
class FiberBatch {
 public:
  FiberBatch(const F& f, Index length) : f_(f), fiber_{{length}} {
    if (f.is_separable() && !f.traits().calls_back) {
      places_.resize(kBlock);
      for (Index i = 0; i < kBlock; ++i) places_[i] = i % std::max<Index>(length, 1);
    }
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

  /// Runs a call on at most kMostFibers fibers where they lie, as Fibers of this stride, if it can.
  template <class T>
  std::optional<double> run_together(const Operands<T>& all, Index count, Index stride) const {
    const Index length = fiber_.shape.size();
    const bool is_short = length > 0 && length <= kLongestInLanes;
    if (!places_.empty() && stride > 1) return entries_by_rows(all, count, stride);
    if (!places_.empty() && is_short) return entries_in_order(all, count);
    if (all.oracle > Oracle::ValueAndProx || !is_short || !all.gamma.is_scalar())
      return std::nullopt;
    const Fibers<T> fibers{all.x, all.oracle == Oracle::Value ? nullptr : all.out, count, length,
                           stride};
    return f_.do_on_fibers(FibersCall<T>{all.oracle, fibers, all.gamma.scalar, all.slack});
  }

  /// Runs a call on as many fibers that follow one another.
  template <class T>
  double run(const Operands<T>& all, Index count) const {
    if (const std::optional<double> value = run_together(all, count, 1)) return *value;
    const Index length = fiber_.shape.size();
    if (of_groups_)
      return all.run(*of_groups_, Layout{{count, length}}) + d_ * static_cast<double>(count);
    double total = 0;
    for (Index fiber = 0; fiber < count; ++fiber) total += all.from(fiber * length).run(f_, fiber_);
    return total;
  }

 private:
  template <class T>
  double entries_in_order(const Operands<T>& all, Index count) const {
    const Index length = fiber_.shape.size();
    const Index most = kBlock / length * length;
    double total = 0;
    for (Index at = 0; at < count * length; at += most)
      total += all.from(at).run(
          f_, Entries{&fiber_, std::min(most, count * length - at), 0, places_.data()});
    return total;
  }

  /// A row holds the same entry of every fiber.
  template <class T>
  double entries_by_rows(const Operands<T>& all, Index count, Index stride) const {
    std::array<Index, kMostFibers> places;
    double total = 0;
    for (Index i = 0; i < fiber_.shape.size(); ++i) {
      std::fill_n(places.begin(), count, i);
      total += all.from(i * stride).run(f_, Entries{&fiber_, count, 0, places.data()});
    }
    return total;
  }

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
  /// For a separable f, the place in its fiber of each entry of a block.
  std::vector<Index> places_;
  std::optional<AnyFunction> of_groups_;
  /// The constant of the form, which each fiber has once.
  double d_ = 0;
};

}  // namespace proxbase
