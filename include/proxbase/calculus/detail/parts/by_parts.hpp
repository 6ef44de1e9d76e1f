#pragma once

#include "proxbase/calculus/detail/parts/function_list.hpp"

namespace proxbase {

/// A KernelCall before it has been given the layout of a part. `v` and `out` may be null.
template <class T>
struct Operands {
  Oracle oracle;
  const T* x;
  T* out;
  Step<T> gamma;
  const T* v;
  double slack;

  [[nodiscard]] Operands from(Index offset) const {
    return {oracle, x + offset, out ? out + offset : out, gamma.part(offset), v ? v + offset : v,
            slack};
  }

  template <class F>
  PROXBASE_INLINE double run(const F& f, const Layout& part) const {
    return run(f, Entries::all(part));
  }

  template <class F>
  PROXBASE_INLINE double run(const F& f, const Entries& part) const {
    if (oracle == Oracle::Value) return f.template do_value<T>({x, part}, slack);
    if (oracle <= Oracle::ValueAndGradient)
      return run_oracle<T>(f, oracle, {x, part}, gamma, {out, part});
    KernelCall<T>{oracle, {x, part}, {out, part}, gamma, v}.run_other(f);
    return 0;
  }
};

/// The oracles of a sum of functions of disjoint parts of x: fibers, slices, index sets or the
/// arrays of a tuple. This class owns the threads and the deferred writes. `Derived` is the
/// partition:
///
///     Tasks plan(const Layout& x)
///     double run_task(Index k, const Layout& x, const Operands<T>& whole)
///
/// A task adds up `Operands::run` over some parts, by `through_copies` where they are strided.
template <class Derived, class Base>
class ByParts : public Base {
 public:
  template <class T>
  PROXBASE_NOINLINE double forward(const KernelCall<T>& call) const {
    using enum Oracle;
    const Oracle oracle = call.oracle;
    if (!goes_by_parts(oracle))
      this->lacks(oracle == GradientEntries ? "gradient_entries" : "oracles of single coordinates");
    const Layout& x = *call.x.layout;
    const Tasks tasks = this->self().plan(x);
    Operands<T> whole{oracle, call.x.data, call.out.data, call.gamma, call.v, call.slack};
    // A free entry keeps its value in a prox, and its derivatives are zero.
    const bool is_prox = call.writes() == Writes::Point || call.writes() == Writes::Tangent;
    // The results wait while a later part may throw, or while zeros would replace x too early.
    const bool waits =
        this->may_fail_midway() || tasks.have_empty_part || (tasks.leave_free && !is_prox);
    if (whole.out && waits) whole.out = results_.take<T>(call.x.size);
    const bool with_value = oracle == Value || gives_value_and_array(oracle);
    const double free = tasks.leave_free && with_value ? indicator_at_projection<T>(call.x) : 0;
    if (whole.out && tasks.leave_free) {
      const View<const T> source(whole.v ? whole.v : whole.x, x);
      is_prox ? assign<T>({whole.out, x}, source) : write_constant<T>(0, source, {whole.out, x});
    }
    if (std::ssize(*scratch_) < tasks.count) scratch_->resize(tasks.count);
    auto* const values = values_.take<double>(tasks.count);
    const double work = static_cast<double>(call.x.size) * (this->traits().cost + tasks.overhead);
    ThreadPool::run(
        tasks.count, this->traits().calls_back ? 1 : threads_for(work),
        [&](Index k, int /*thread*/) { values[k] = this->self().run_task(k, x, whole); });
    assign<T>(call.out, {whole.out, x});
    return std::accumulate(values, values + tasks.count, free);
  }

 protected:
  using Base::Base;

  /// Whether `forward` has the oracle.
  static bool goes_by_parts(Oracle oracle) {
    using enum Oracle;
    return oracle <= ProxJvp || oracle == HessianVec || oracle == CoordinateLipschitz;
  }

  struct Tasks {
    Index count;
    /// Whether some entries are in no part.
    bool leave_free = false;
    /// A set may be empty where x has no entries, and then it throws.
    bool have_empty_part = false;
    /// What the partition adds to Traits::cost.
    double overhead = 0;
  };

  /// Calls `apply` on copies of at most `size` entries of each operand, which `gather(array, to)`
  /// puts side by side, and hands its result to `scatter`.
  template <class T, class Gather, class Scatter>
  double through_copies(Index task, Index size, const Operands<T>& whole, const Gather& gather,
                        FunctionRef<double(const Operands<T>&)> apply,
                        const Scatter& scatter) const {
    T* const memory =
        (*scratch_)[task].template take<T>(whole.v || whole.gamma.entries ? 4 * size : size);
    const auto copy = [&](const T* array, Index slot) -> const T* {
      if (!array) return nullptr;
      gather(array, memory + slot * size);
      return memory + slot * size;
    };
    Operands<T> at = whole;
    at.x = copy(whole.x, 0);
    at.gamma.entries = copy(whole.gamma.entries, 1);
    at.v = copy(whole.v, 2);
    at.out = whole.v ? memory + 3 * size : memory;
    const double value = apply(at);
    if (whole.out) scatter(at.out);
    return value;
  }

 private:
  Workspace results_;
  Workspace values_;
  Cold<std::vector<Workspace>> scratch_;
};

/// A list of functions with one part, and one task, for each.
template <class Derived, class List>
class Blockwise : public ByParts<Derived, Combination<Derived, List, Forwarding>> {
 protected:
  using ByParts<Derived, Combination<Derived, List, Forwarding>>::ByParts;

  template <class T>
  double run_part(Index k, const Layout& part, const Operands<T>& at) const {
    double value = 0;
    for_parts(this->fs(), k, k + 1, [&](const auto& f, Index /*k*/) { value = at.run(f, part); });
    return value;
  }
};

}  // namespace proxbase
