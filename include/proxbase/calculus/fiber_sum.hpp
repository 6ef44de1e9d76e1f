#pragma once

#include "proxbase/calculus/detail/parts/axis.hpp"
#include "proxbase/calculus/detail/parts/diagonal.hpp"
#include "proxbase/calculus/detail/parts/fiber_batch.hpp"
#include "proxbase/calculus/detail/parts/function_list.hpp"
#include "proxbase/calculus/detail/parts/interleave.hpp"
#include "proxbase/separable/zero_function.hpp"

namespace proxbase {

/// The sum of f over the fibers of an array, its vectors along `axis`: the rows of a matrix, say.
///
/// Its prox and gradient act fiber by fiber. For a stack of square matrices, `diagonal` is another
/// function for the fibers on the diagonal, or None to leave them free, and with `symmetric` only
/// the lower triangle is read, and the result is mirrored.
template <FunctionType F>
class FiberSum : public ByParts<FiberSum<F>, Forwarding<FiberSum<F>>> {
 public:
  explicit FiberSum(F f, Diagonal diagonal = {}, bool symmetric = false, Index axis = -1)
      : ByParts<FiberSum, Forwarding<FiberSum>>("FiberSum", {}),
        f_(std::move(f)),
        diagonal_(std::move(diagonal)),
        symmetric_(symmetric),
        axis_(axis) {
    const auto each = [&](const auto& see) {
      see(f_);
      if (diagonal_.f) see(*diagonal_.f);
    };
    each([&](const Description& part) { this->declare_part(part); });
    Traits traits = shared_properties(each);
    traits.sign_invariant &= !symmetric;
    traits.many_steps &= !symmetric;
    traits.differentiable_prox &= !symmetric;
    this->declare_properties(traits);
  }

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] const Diagonal& diagonal() const { return diagonal_; }
  [[nodiscard]] bool symmetric() const { return symmetric_; }
  [[nodiscard]] Index axis() const { return axis_; }

  void check(const Layout& x) const {
    const AlongAxis along(this->name(), x, axis_);
    const Shape& slice = along.across.shape;
    if (has_square_slices() && (slice.rank() != 2 || slice[0] != slice[1])) {
      fail(this->name(), "with ", symmetric_ ? "symmetric" : "diagonal",
           ", x must stack square matrices along axis ", axis_, ", got shape ", x.shape);
    }
    f_.check(Layout{{along.length}});
    if (diagonal_.f) diagonal_.f->check(Layout{{along.length}});
  }

  /// The same function of arrays of this shape as a group penalty, if it is one of their rows.
  [[nodiscard]] std::optional<AnyFunction> as_group_penalty(const Shape& x) const {
    if (has_square_slices() || (axis_ != -1 && axis_ != x.rank() - 1)) return std::nullopt;
    return FiberBatch<F>(f_, x[x.rank() - 1]).as_groups();
  }

  /// With mirrored fibers the bounds of f alone would not hold.
  void do_coordinate_lipschitz(View<double> out) const { std::ranges::fill(out, do_lipschitz()); }

  [[nodiscard]] double do_lipschitz() const {
    return max(f_.do_lipschitz(), diagonal_.f ? diagonal_.f->do_lipschitz() : 0);
  }

 private:
  friend ByParts<FiberSum, Forwarding<FiberSum>>;
  static constexpr Index kMostShares = 64;
  static constexpr double kOverhead = 2;
  /// Fibers across shorter rows than this are copied side by side, so that they fill the lanes.
  static constexpr Index kShortestRow = 32;

  /// A run of fibers has functions of its own, so a warm start never depends on the threads.
  struct Share {
    FiberBatch<F> fibers;
    std::optional<FiberBatch<AnyFunction>> diagonal;
  };

  [[nodiscard]] bool has_square_slices() const { return symmetric_ || diagonal_.is_apart; }

  [[nodiscard]] auto plan(const Layout& x) const {
    const AlongAxis along(this->name(), x, axis_);
    const Index fibers = along.outer * along.inner;
    const double work =
        static_cast<double>(fibers * along.length) * (this->traits().cost + kOverhead);
    const Index wanted =
        this->traits().warm_started ? fibers : static_cast<Index>(4 * work / kParallelWork);
    const Index count = std::min(fibers, std::clamp<Index>(wanted, 1, kMostShares));
    if (std::exchange(*length_, along.length) != along.length) shares_->clear();
    while (std::ssize(*shares_) < count) {
      shares_->push_back({{f_, along.length}, {}});
      if (diagonal_.is_apart)
        shares_->back().diagonal.emplace(diagonal_.f.value_or(ZeroFunction()), along.length);
    }
    *tasks_ = count;
    return typename FiberSum::Tasks{.count = count, .overhead = kOverhead};
  }

  template <class T>
  double run_task(Index k, const Layout& x, const Operands<T>& whole) const {
    const AlongAxis along(this->name(), x, axis_);
    const Index fibers = along.outer * along.inner;
    const Index batch =
        std::clamp<Index>(kBlock / std::max<Index>(along.length, 1), 1, kMostFibers);
    const Index side = has_square_slices() ? along.across.shape[0] : 0;
    const Share& share = (*shares_)[k];
    const Index end = fibers * (k + 1) / *tasks_;
    double total = 0;
    for (Index first = fibers * k / *tasks_, count = 0; first < end; first += count) {
      if (this->may_fail_midway()) poll_interrupt();
      if (side == 0 && (along.inner == 1 || along.inner >= kShortestRow)) {
        const Index in_row = along.inner == 1 ? fibers : along.inner - first % along.inner;
        count = std::min({kMostFibers, in_row, end - first});
        if (const auto value =
                share.fibers.run_together(whole.from(along.start(first)), count, along.inner)) {
          total += *value;
          continue;
        }
      }
      // In a square slice, a run ends where it would cross the diagonal or leave its line.
      const Index ahead = side > 0 ? first / side - first % side : 1;
      const Index run = side == 0    ? batch
                        : ahead > 0  ? ahead
                        : ahead == 0 ? 1
                                     : side - first % side;
      count = std::min({batch, run, end - first});
      const bool mirrored = symmetric_ && ahead != 0;
      if (mirrored && (ahead > 0) != (along.across.order == Order::C)) continue;
      const auto apply = [&](const Operands<T>& at) {
        return ahead == 0 && share.diagonal ? share.diagonal->run(at, count)
                                            : share.fibers.run(at, count);
      };
      total += (mirrored ? 2 : 1) *
               on_fibers<T>(k, along, {first, count, mirrored ? side : 0}, whole, apply);
    }
    return total;
  }

  /// Neighbouring fibers, and the side of the slices if the results go to their mirror images too.
  struct Run {
    Index first;
    Index count;
    Index mirror_side;
  };

  /// Calls `apply` with the fibers side by side, which they are already along the fastest axis.
  template <class T>
  double on_fibers(Index task, const AlongAxis& along, Run run, const Operands<T>& whole,
                   FunctionRef<double(const Operands<T>&)> apply) const {
    const Index length = along.length;
    const Index inner = along.inner;
    // Calls `copy(fibers, position in the array, position side by side)` on each stretch of
    // neighbours.
    const auto each_stretch = [&](Index first, Index spacing, const auto& copy) {
      for (Index done = 0; done < run.count;) {
        const Index fiber = first + done * spacing;
        const Index together =
            spacing == 1 && inner > 1 ? std::min(run.count - done, inner - fiber % inner) : 1;
        copy(Interleaved{together, length, inner}, along.start(fiber), done * length);
        done += together;
      }
    };
    const auto gather = [&](const T* array, T* to) {
      each_stretch(run.first, 1, [&](const Interleaved& fibers, Index from, Index place) {
        fibers.gather(array + from, to + place);
      });
    };
    const auto scatter = [&](const T* result) {
      const auto deliver = [&](const Interleaved& fibers, Index to, Index from) {
        fibers.scatter<T>(result + from, whole.out + to);
      };
      if (inner > 1) each_stretch(run.first, 1, deliver);
      if (const Index side = run.mirror_side; side > 0)
        each_stretch(run.first % side * side + run.first / side, side, deliver);
    };
    if (inner > 1)
      return this->template through_copies<T>(task, std::max(length, kBlock), whole, gather, apply,
                                              scatter);
    const Operands<T> at = whole.from(run.first * length);
    const double value = apply(at);
    if (whole.out) scatter(at.out);
    return value;
  }

  F f_;
  Diagonal diagonal_;
  bool symmetric_;
  Index axis_;
  Cold<std::vector<Share>> shares_;
  Cold<Index> length_;
  Cold<Index> tasks_;
};

}  // namespace proxbase
