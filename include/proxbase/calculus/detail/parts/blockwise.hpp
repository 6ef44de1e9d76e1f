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

/// The oracles of a function that `Derived::map(x, operands, kernel)` splits into parts. That adds
/// up `kernel(f, layout, operands)` over them.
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
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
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
  double gradient_with(const Input<T>& x, const View<T>& out, bool with_value) const {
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

 protected:
  using Base::Base;

 private:
  /// `is_prox` says that a free entry keeps its value; otherwise its result is zero.
  template <class T, class Kernel>
  double run(const Entries& x, const Operands<T>& operands, bool is_prox,
             const Kernel& kernel) const {
    return this->self().map(*x.layout, operands, is_prox, kernel);
  }
};

/// A sum of functions of different blocks of x. `Derived` tells the blocks apart, by
///
///     Layout block_layout(const Layout& x, Index k)
///     Strided<T> block_of(T* data, const Layout& x, Index k, Index entries_before)
///
/// or by its own `covers`, `block_start`, `read_block` and `write_block` in place of the second.
template <class Derived, class List>
class Blockwise : public ByParts<Derived, Combination<Derived, List>> {
 public:
  void do_coordinate_lipschitz(View<double> out) const {
    std::ranges::fill(out, 0);
    map<double>(*out.layout, {out.data, {}, nullptr, out.data}, false,
                [](const auto& f, const Layout& part, const Operands<double>& at) {
                  f.do_coordinate_lipschitz({at.out, part});
                  return 0.0;
                });
  }

  static bool covers(const Layout& /*x*/) { return true; }

  /// Where block k starts in memory, if its entries lie side by side.
  template <class T>
  std::optional<Index> block_start(const T* data, const Layout& x, Index k, Index before) const {
    const Strided<const T> held = this->self().block_of(data, x, k, before);
    if (!held.is_contiguous(this->self().block_layout(x, k).order)) return std::nullopt;
    return held.data - data;
  }

  template <class T>
  void read_block(const T* data, const Layout& x, Index k, Index before, T* values) const {
    const Layout layout = this->self().block_layout(x, k);
    gather(this->self().block_of(data, x, k, before), View<T>(values, layout));
  }

  template <class T>
  void write_block(const T* values, T* data, const Layout& x, Index k, Index before) const {
    const Layout layout = this->self().block_layout(x, k);
    scatter<T>({values, layout}, this->self().block_of(data, x, k, before));
  }

  /// If a later block may yet be refused, the results wait in the workspace.
  template <class T, class Kernel>
  double map(const Layout& x, const Operands<T>& whole, bool is_prox, const Kernel& kernel) const {
    const Derived& self = this->self();
    const Traits& traits = this->traits();
    const Index n = x.shape.size();
    T* const results = results_.take<T>(4 * n);
    auto* const blocks = blocks_.take<Block>(this->count());
    // A set may be empty on an empty block, and the zeros of a gradient must not replace x early.
    bool waits =
        traits.may_throw || traits.iterative || traits.calls_back || (!is_prox && !self.covers(x));
    for (Index k = 0, before = 0; k < this->count(); ++k) {
      const Index size = self.block_layout(x, k).shape.size();
      blocks[k] = {before, size, self.block_start(whole.x, x, k, before), 0};
      waits |= size == 0;
      before += size;
    }
    const double free = self.covers(x) ? 0 : indicator_at_projection<T>({whole.x, x});
    const auto write_free_entries = [&] {
      if (!whole.out || self.covers(x)) return;
      const View<const T> source(whole.v ? whole.v : whole.x, x);
      is_prox ? assign(View<T>(whole.out, x), source)
              : write_constant<T>(0, source, {whole.out, x});
    };

    if (!waits) write_free_entries();
    const int threads = traits.calls_back ? 1 : threads_for(static_cast<double>(n) * traits.cost);
    ThreadPool::run(this->count(), threads, [&](Index task, int /*thread*/) {
      Block& block = blocks[task];
      const auto input = [&](const T* data, Index space) -> const T* {
        if (!data || block.start) return data ? data + *block.start : data;
        T* const values = results + space * n + block.before;
        self.read_block(data, x, task, block.before, values);
        return values;
      };
      const Operands<T> part{
          input(whole.x, 1),
          {whole.gamma.scalar, input(whole.gamma.entries, 2)},
          input(whole.v, 3),
          whole.out && block.start && !waits ? whole.out + *block.start : results + block.before};
      for_parts(this->fs(), task, task + 1, [&](const auto& f, Index k) {
        block.value = kernel(f, self.block_layout(x, k), part);
      });
    });
    if (waits) write_free_entries();

    double total = free;
    for (Index k = 0; k < this->count(); ++k) {
      const Block& block = blocks[k];
      total += block.value;
      const T* const values = results + block.before;
      if (whole.out && !block.start) self.write_block(values, whole.out, x, k, block.before);
      if (whole.out && block.start && waits)
        std::copy_n(values, block.size, whole.out + *block.start);
    }
    return total;
  }

 protected:
  using ByParts<Derived, Combination<Derived, List>>::ByParts;

 private:
  struct Block {
    /// The entries of the blocks before it.
    Index before;
    Index size;
    std::optional<Index> start;
    double value;
  };

  Workspace results_;
  Workspace blocks_;
};

}  // namespace proxbase
