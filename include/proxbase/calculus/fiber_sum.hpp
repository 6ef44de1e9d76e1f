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
class FiberSum : public ByParts<FiberSum<F>, Composite<FiberSum<F>>> {
 public:
  explicit FiberSum(F f, Diagonal diagonal = {}, bool symmetric = false, Index axis = -1)
      : ByParts<FiberSum, Composite<FiberSum>>(
            "FiberSum", in_common(as_part(f), diagonal.f ? as_part(*diagonal.f) : as_part(f))),
        f_(std::move(f)),
        diagonal_(std::move(diagonal)),
        symmetric_(symmetric),
        axis_(axis) {
    Traits& traits = this->declared_traits();
    traits.sign_invariant &= !symmetric;
    traits.many_steps &= !symmetric;
    traits.differentiable_prox &= !symmetric;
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

  [[nodiscard]] double do_lipschitz() const {
    return max(f_.do_lipschitz(), diagonal_.f ? diagonal_.f->do_lipschitz() : 0);
  }

 private:
  friend ByParts<FiberSum, Composite<FiberSum>>;
  static constexpr Index kMostShares = 64;

  /// A run of fibers has functions of its own, so a warm start never depends on the threads.
  struct Share {
    FiberBatch<F> fibers;
    std::optional<FiberBatch<AnyFunction>> diagonal;
    Workspace gathered;
  };

  [[nodiscard]] bool has_square_slices() const { return symmetric_ || diagonal_.is_apart; }

  [[nodiscard]] bool may_throw() const {
    return this->traits().may_throw || this->traits().iterative;
  }

  Index prepare_shares(const AlongAxis& along) const {
    const Index fibers = along.outer * along.inner;
    const double work = static_cast<double>(fibers * along.length) * (this->traits().cost + 2);
    const Index wanted =
        this->traits().warm_started ? fibers : static_cast<Index>(4 * work / kParallelWork);
    const Index count = std::min(fibers, std::clamp<Index>(wanted, 1, kMostShares));
    if (std::exchange(*length_, along.length) != along.length) shares_->clear();
    while (std::ssize(*shares_) < count) {
      shares_->push_back({{f_, along.length}, {}, {}});
      if (diagonal_.is_apart)
        shares_->back().diagonal.emplace(diagonal_.f.value_or(ZeroFunction()), along.length);
    }
    return count;
  }

  /// If a later fiber may yet be refused, the results wait in the workspace.
  template <class T, class Kernel>
  double map(const Layout& x, const Operands<T>& whole, bool /*is_prox*/,
             const Kernel& kernel) const {
    Operands<T> apart = whole;
    if (whole.out && may_throw()) apart.out = results_.take<T>(x.shape.size());
    const double total = over_shares(x, apart, kernel);
    assign<T>({whole.out, x}, {apart.out, x});
    return total;
  }

  template <class T, class Kernel>
  double over_shares(const Layout& x, const Operands<T>& whole, const Kernel& kernel) const {
    const AlongAxis along(this->name(), x, axis_);
    const Index fibers = along.outer * along.inner;
    const Index shares = prepare_shares(along);
    const Index batch = std::max<Index>(1, kBlock / std::max<Index>(along.length, 1));
    const Index side = has_square_slices() ? along.across.shape[0] : 0;
    std::array<double, kMostShares> values{};

    const auto run_share = [&](Index k, int /*thread*/) {
      const Share& share = (*shares_)[k];
      const Index end = fibers * (k + 1) / shares;
      for (Index first = fibers * k / shares, count = 0; first < end; first += count) {
        if (may_throw()) poll_interrupt();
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
          return ahead == 0 && share.diagonal ? share.diagonal->run(at, count, kernel)
                                              : share.fibers.run(at, count, kernel);
        };
        values[k] += (mirrored ? 2 : 1) * on_fibers<T>(along, {first, count, mirrored ? side : 0},
                                                       whole, share.gathered, apply);
      }
    };
    const double work = static_cast<double>(x.shape.size()) * (this->traits().cost + 2);
    ThreadPool::run(shares, this->traits().calls_back ? 1 : threads_for(work), run_share);
    return std::accumulate(values.begin(), values.end(), 0.0);
  }

  /// Neighbouring fibers, and the side of the slices if the results go to their mirror images too.
  struct Run {
    Index first;
    Index count;
    Index mirror_side;
  };

  /// Calls `apply` with the fibers side by side, which they are already along the fastest axis.
  template <class T>
  static double on_fibers(const AlongAxis& along, Run run, const Operands<T>& whole,
                          const Workspace& workspace,
                          FunctionRef<double(const Operands<T>&)> apply) {
    const Index length = along.length;
    const Index inner = along.inner;
    // Calls `copy(fibers, position in the array, position side by side)` on each stretch of
    // neighbours.
    const auto each_stretch = [&](Index first, Index spacing, const auto& copy) {
      for (Index done = 0; done < run.count;) {
        const Index fiber = first + done * spacing;
        const Index together =
            spacing == 1 && inner > 1 ? std::min(run.count - done, inner - fiber % inner) : 1;
        const Index start = fiber / inner * length * inner + fiber % inner;
        copy(Interleaved{together, length, inner}, start, done * length);
        done += together;
      }
    };
    T* const out = whole.out;
    Operands<T> at = whole.from(run.first * length);
    if (inner > 1) {
      const Index room = std::max(length, kBlock);
      T* const memory = workspace.take<T>(4 * room);
      const auto gathered = [&](const T* array, T* to) -> const T* {
        if (array)
          each_stretch(run.first, 1, [&](const Interleaved& fibers, Index from, Index place) {
            fibers.gather(array + from, to + place);
          });
        return array ? to : array;
      };
      at = {gathered(whole.x, memory),
            {whole.gamma.scalar, gathered(whole.gamma.entries, memory + room)},
            gathered(whole.v, memory + 2 * room),
            whole.v ? memory + 3 * room : memory};
    }
    const double value = apply(at);
    const auto deliver = [&](const Interleaved& fibers, Index to, Index from) {
      fibers.scatter<T>(at.out + from, out + to);
    };
    if (inner > 1 && out) each_stretch(run.first, 1, deliver);
    if (const Index side = run.mirror_side; out && side > 0)
      each_stretch(run.first % side * side + run.first / side, side, deliver);
    return value;
  }

  F f_;
  Diagonal diagonal_;
  bool symmetric_;
  Index axis_;
  Cold<std::vector<Share>> shares_;
  Cold<Index> length_;
  Workspace results_;
};

}  // namespace proxbase
