#pragma once

#include "proxbase/core/array/staging.hpp"
#include "proxbase/core/function/arguments.hpp"
#include "proxbase/core/function/steps.hpp"
#include "proxbase/core/kernels.hpp"

namespace proxbase {

/// A sparse iterate.
template <class X>
concept IterateType = requires(const X& x) { x.active_coordinates(); };

/// What a function may be evaluated at.
template <class X>
concept Point = Array<X> || IterateType<X>;

/// The way from a real array as the caller holds it to the kernels of `Derived`: the checks, the
/// copies where they are needed, and the cut into blocks.
template <class Derived>
class Staged : public Kernels<Derived> {
 public:
  /// The workspaces of the oracles, for arguments of other kinds.
  [[nodiscard]] const Staging& staging() const { return staging_; }

  /// Adds up `visit(offset, count)` over a separable function's blocks, so that wrappers work in
  /// the cache and threads share the array. Any other function gets all `n` entries at once.
  template <class Visit>
  double over_blocks(Index n, const Visit& visit) const {
    if (n <= kBlock || !this->works_in_blocks()) return visit(Index{0}, n);
    return sum_blocks(n, this->traits().cost, visit);
  }

  /// The same for a `visit` that only calls the value, the prox or the gradient.
  template <class Visit>
  double kernel_blocks(Index n, const Visit& visit) const {
    return this->traits().cuts_blocks ? visit(Index{0}, n) : over_blocks(n, visit);
  }

 protected:
  using Kernels<Derived>::Kernels;
  using Kernels<Derived>::self;

  /// Calls `use` with all the entries of x.
  template <class X, class Use>
  void with_input(const X& x, const Use& use) const {
    if constexpr (IterateType<X>) {
      this->check_real(x.layout());
      use(x.all_entries(staging_));
    } else {
      const auto& source = stored(x);
      const auto array = real_input(source);
      const Layout layout = layout_of(array);
      this->check_real(layout);
      use(staged_input(array, layout, staging_.input));
    }
  }

  /// Lets `write` fill the workspace, which no input shares, and delivers it to `out`.
  template <class T>
  void write_apart(const Strided<T>& out, const Layout& layout,
                   FunctionRef<void(View<T>)> write) const {
    check_output(out.shape, layout.shape);
    const StagedOutput<T> output(out, layout, staging_.output, true);
    write(output.view());
    output.commit();
  }

  template <Precision T>
  PROXBASE_NOINLINE double staged_value(const Strided<const T>& x) const {
    const Layout layout = layout_of(x);
    this->check_real(layout);
    return value_by_blocks(staged_input(x, layout, staging_.input));
  }

  template <class T>
  PROXBASE_INLINE double value_of_run(std::span<const T> x) const {
    if (std::ssize(x) > kShortVector) return value_of_long_run(x);
    this->check_real(kShortLayouts[x.size()]);
    return run_short<Oracle::Value, T>(self(), x.data(), std::ssize(x), 1, nullptr);
  }

  template <class T>
  PROXBASE_NOINLINE double value_of_long_run(std::span<const T> x) const {
    const Layout layout{{std::ssize(x)}};
    this->check_real(layout);
    if (std::ssize(x) <= kBlock) return self().template do_value<T>({x.data(), layout}, 0);
    return value_by_blocks<T>({x.data(), layout});
  }

  template <class T>
  PROXBASE_NOINLINE double value_by_blocks(const View<const T>& x) const {
    return kernel_blocks(x.size, [&](Index offset, Index count) {
      return self().do_value(x.part(offset, count), 0);
    });
  }

  /// The prox or the gradient of a block.
  template <Oracle O, class T>
  auto block_kernel(Step<T> gamma) const {
    return [this, gamma](const View<const T>& x, const View<T>& out) {
      return run_oracle<T>(self(), O, x, gamma.part(x.first), out);
    };
  }

  template <Oracle O, Precision T, class Gamma>
  PROXBASE_NOINLINE double staged_map(const Strided<const T>& x, const Gamma& gamma,
                                      const Strided<T>& out) const {
    const Layout layout = checked_layout(x, out);
    const Step<T> step = staged_step<T>(*this, gamma, layout, out, staging_.steps);
    return map(x, out, layout, block_kernel<O>(step));
  }

  /// Runs a kernel from x to an output of the same shape, and adds up what it returns.
  template <class T, class Kernel>
  double map(const Strided<const T>& x, const Strided<T>& out, const Layout& layout,
             Kernel kernel) const {
    const StagedOutput<T> output(out, layout, staging_.output, this->traits().calls_back);
    const View<const T> in = output.input(x, staging_.input, this->works_in_blocks());
    const double total = map_by_blocks(in, output.view(), kernel);
    output.commit();
    return total;
  }

  template <Oracle O, class T>
  PROXBASE_INLINE double map_runs(const Runs<T>& runs, Step<T> gamma) const {
    if (runs.size > kShortVector) return map_long_runs<O>(runs, gamma);
    this->check_real(kShortLayouts[runs.size]);
    return run_short<O, T>(self(), runs.in, runs.size, gamma.scalar, runs.out);
  }

  template <Oracle O, class T>
  PROXBASE_NOINLINE double map_long_runs(Runs<T> runs, Step<T> gamma) const {
    const Layout layout{{runs.size}};
    this->check_real(layout);
    if (runs.size <= kBlock)
      return run_oracle<T>(self(), O, {runs.in, layout}, gamma, {runs.out, layout});
    return map_by_blocks<T>({runs.in, layout}, {runs.out, layout}, block_kernel<O>(gamma));
  }

  template <class T, class Kernel>
  PROXBASE_NOINLINE double map_by_blocks(const View<const T>& x, const View<T>& out,
                                         Kernel kernel) const {
    return kernel_blocks(x.size, [&](Index offset, Index count) {
      return kernel(x.part(offset, count), out.part(offset, count));
    });
  }

  /// x and `out`, if they need no staging. On a short vector that would cost more than the kernel.
  template <class X, class Out>
  std::optional<Runs<ScalarIn<X>>> plain_runs(const X& x, Out& out) const {
    return this->traits().calls_back ? std::nullopt : as_runs(x, out);
  }

  template <class T>
  Layout checked_layout(const Strided<const T>& x, const Strided<T>& out) const {
    Layout layout = layout_of(x, out);
    this->check_real(layout);
    check_output(out.shape, x.shape);
    return layout;
  }

  void check_output(const Shape& out, const Shape& needed) const {
    if (out != needed) fail(this->name(), "out must have shape ", needed, ", got ", out);
  }

 private:
  Staging staging_;
};

}  // namespace proxbase
