#pragma once

#include "proxbase/calculus/detail/parts/function_list.hpp"

namespace proxbase {

/// The arrays of a call on parts of x, of which `gamma`, `v` and `out` may be absent.
template <class T>
struct Operands {
  const T* x;
  Step<T> gamma;
  const T* v;
  T* out;

  [[nodiscard]] Operands from(Index offset) const {
    return {x + offset, gamma.part(offset), v ? v + offset : v, out ? out + offset : out};
  }
};

/// The oracles of a sum of functions of disjoint parts of x: fibers, slices, index sets or the
/// arrays of a tuple. This class owns the threads and the deferred writes. `Derived` is the
/// partition:
///
///     Tasks plan(const Layout& x)
///     double run_task(Index k, const Layout& x, const Operands<T>& whole, const Kernel& kernel)
///
/// A task adds up `kernel(f, layout, operands)` over some parts, by `through_copies` where they are
/// strided.
template <class Derived, class Base>
class ByParts : public Base {
 public:
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return run<T>(x, {x.data, {}, nullptr, nullptr}, false,
                  [&](const auto& f, const Layout& part, const Operands<T>& at) {
                    return f.template do_value<T>({at.x, part}, slack);
                  });
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return run<T>(x, {x.data, gamma, nullptr, out.data}, true,
                  [&](const auto& f, const Layout& part, const Operands<T>& at) {
                    return prox_of<T>(f, {at.x, part}, at.gamma, {at.out, part}, with_value);
                  });
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    run<T>(x, {x.data, gamma, v.data, out.data}, true,
           [](const auto& f, const Layout& part, const Operands<T>& at) {
             f.template do_prox_jvp<T>({at.x, part}, {at.v, part}, at.gamma, {at.out, part});
             return 0.0;
           });
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    return run<T>(x, {x.data, {}, nullptr, out.data}, false,
                  [&](const auto& f, const Layout& part, const Operands<T>& at) {
                    return gradient_of<T>(f, {at.x, part}, {at.out, part}, with_value);
                  });
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    run<T>(x, {x.data, {}, v.data, out.data}, false,
           [](const auto& f, const Layout& part, const Operands<T>& at) {
             f.template do_hessian_vec<T>({at.x, part}, {at.v, part}, {at.out, part});
             return 0.0;
           });
  }

  void do_coordinate_lipschitz(View<double> out) const {
    std::ranges::fill(out, 0);
    run<double>(out, {out.data, {}, nullptr, out.data}, false,
                [](const auto& f, const Layout& part, const Operands<double>& at) {
                  f.do_coordinate_lipschitz({at.out, part});
                  return 0.0;
                });
  }

 protected:
  using Base::Base;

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
    const Operands<T> at{copy(whole.x, 0),
                         {whole.gamma.scalar, copy(whole.gamma.entries, 1)},
                         copy(whole.v, 2),
                         whole.v ? memory + 3 * size : memory};
    const double value = apply(at);
    if (whole.out) scatter(at.out);
    return value;
  }

 private:
  /// `is_prox` says that a free entry keeps its value; otherwise its result is zero.
  template <class T, class Kernel>
  double run(const Entries& entries, Operands<T> whole, bool is_prox, const Kernel& kernel) const {
    const Layout& x = *entries.layout;
    const auto task = [&](Index k, const Operands<T>& operands) {
      return this->self().run_task(k, x, operands, kernel);
    };
    return run_tasks<T>(x, this->self().plan(x), whole, is_prox, task);
  }

  template <class T>
  PROXBASE_NOINLINE double run_tasks(const Layout& x, Tasks tasks, Operands<T> whole, bool is_prox,
                                     FunctionRef<double(Index, const Operands<T>&)> task) const {
    const View<T> out(whole.out, x);
    // The results wait while a later part may throw, or while zeros would replace x too early.
    const bool waits =
        this->may_fail_midway() || tasks.have_empty_part || (tasks.leave_free && !is_prox);
    if (whole.out && waits) whole.out = results_.take<T>(out.size);
    const double free = tasks.leave_free ? indicator_at_projection<T>({whole.x, x}) : 0;
    if (whole.out && tasks.leave_free) {
      const View<const T> source(whole.v ? whole.v : whole.x, x);
      is_prox ? assign<T>({whole.out, x}, source) : write_constant<T>(0, source, {whole.out, x});
    }
    if (std::ssize(*scratch_) < tasks.count) scratch_->resize(tasks.count);
    auto* const values = values_.take<double>(tasks.count);
    const double work = static_cast<double>(out.size) * (this->traits().cost + tasks.overhead);
    ThreadPool::run(tasks.count, this->traits().calls_back ? 1 : threads_for(work),
                    [&](Index k, int /*thread*/) { values[k] = task(k, whole); });
    assign<T>(out, {whole.out, x});
    return std::accumulate(values, values + tasks.count, free);
  }

  Workspace results_;
  Workspace values_;
  Cold<std::vector<Workspace>> scratch_;
};

/// A list of functions with one part, and one task, for each.
template <class Derived, class List>
class Blockwise : public ByParts<Derived, Combination<Derived, List>> {
 protected:
  using ByParts<Derived, Combination<Derived, List>>::ByParts;

  template <class T, class Kernel>
  double run_part(Index k, const Layout& part, const Operands<T>& at, const Kernel& kernel) const {
    double value = 0;
    for_parts(this->fs(), k, k + 1,
              [&](const auto& f, Index /*k*/) { value = kernel(f, part, at); });
    return value;
  }
};

}  // namespace proxbase
