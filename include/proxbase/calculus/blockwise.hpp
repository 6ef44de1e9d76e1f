#pragma once

#include "proxbase/calculus/function_list.hpp"

namespace proxbase {

/// A sum of functions of different blocks of x, whose oracles act block by block. `Derived` tells
/// the blocks apart:
///
///     Layout block_layout(const Layout& x, Index k)
///     Strided<T> block_of(T* data, const Layout& x, Index k, Index entries_before)
template <class Derived, class List>
class Blockwise : public Combination<Derived, List> {
 public:
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return map<T>(x, {}, nullptr,
                  [&](const auto& f, View<const T> in, Step<T> /*step*/, View<T> /*to*/) {
                    return f.do_value(in, slack);
                  });
  }

  template <class T>
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return map<T>(x, gamma, out.data,
                  [&](const auto& f, View<const T> in, Step<T> step, View<T> to) {
                    return prox_of<T>(f, in, step, to, with_value);
                  });
  }

  template <class T>
  double gradient_with(const Input<T>& x, const View<T>& out, bool with_value) const {
    return map<T>(x, {}, out.data,
                  [&](const auto& f, View<const T> in, Step<T> /*step*/, View<T> to) {
                    return gradient_of<T>(f, in, to, with_value);
                  });
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    map<T>(x, {1, v.data}, out.data,
           [&](const auto& f, View<const T> in, Step<T> along, View<T> to) {
             f.template do_hessian_vec<T>(in, {along.entries, in}, to);
             return 0.0;
           });
  }

  void do_coordinate_lipschitz(View<double> out) const {
    map<double>(
        out, {}, out.data,
        [](const auto& f, View<const double> /*in*/, Step<double> /*step*/, View<double> to) {
          f.do_coordinate_lipschitz(to);
          return 0.0;
        });
  }

 protected:
  using Combination<Derived, List>::Combination;

 private:
  /// Adds up `kernel(f, block, its steps, its result)`. The results wait in the workspace, since a
  /// later block may yet be refused.
  template <class T, class Kernel>
  double map(const View<const T>& x, Step<T> gamma, T* out, const Kernel& kernel) const {
    const Derived& self = this->self();
    T* const results = results_.take<T>(3 * x.size);
    auto* const starts = starts_.take<Index>(this->count());
    auto* const values = values_.take<double>(this->count());
    for (Index k = 0, start = 0; k < this->count(); ++k)
      starts[k] = std::exchange(start, start + self.block_layout(*x.layout, k).shape.size());

    const int threads = this->traits().calls_back
                            ? 1
                            : threads_for(static_cast<double>(x.size) * this->traits().cost);
    ThreadPool::run(this->count(), threads, [&](Index task, int /*seat*/) {
      for_parts(this->fs(), task, task + 1, [&](const auto& f, Index k) {
        const Layout layout = self.block_layout(*x.layout, k);
        const auto block = [&](const T* data, Index space) {
          const Strided<const T> held = self.block_of(data, *x.layout, k, starts[k]);
          return held.is_contiguous(layout.order)
                     ? held.data
                     : copied(held, View<T>(results + space * x.size + starts[k], layout)).data;
        };
        const Step<T> step = gamma.is_scalar() ? gamma : Step<T>{1, block(gamma.entries, 2)};
        values[k] = kernel(f, View<const T>(block(x.data, 1), layout), step,
                           View<T>(results + starts[k], layout));
      });
    });
    for (Index k = 0; out != nullptr && k < this->count(); ++k) {
      const Layout layout = self.block_layout(*x.layout, k);
      scatter<T>({results + starts[k], layout}, self.block_of(out, *x.layout, k, starts[k]));
    }
    return std::accumulate(values, values + this->count(), 0.0);
  }

  Workspace results_;
  Workspace starts_;
  Workspace values_;
};

}  // namespace proxbase
