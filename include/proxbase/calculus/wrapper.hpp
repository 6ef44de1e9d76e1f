#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/plus_constant.hpp"

namespace proxbase {

/// The type of F on some of its entries.
template <class F>
using Restricted = decltype(std::declval<const F&>().do_restrict(Entries()));

/// out = a·x + b·y.
template <class T>
void combine(const View<T>& out, double a, const Input<T>& x, double b, const Input<T>& y) {
  transform(
      out, [](auto u, auto p, auto v, auto q) { return multiply_add(u, p, v * q); }, x, a, y, b);
}

/// A function of one other, which takes the same arrays.
///
/// It starts with no property: its constructor states those that it has, by `keep` or
/// `declare_properties`. With Forwarding as its base it writes one routine for all kernels; with
/// Function, each kernel that its properties promise.
template <class Derived, FunctionType F, template <class> class Base = Forwarding>
class Wrapper : public Base<Derived> {
 public:
  [[nodiscard]] const F& f() const { return f_; }

  void check(const Layout& x) const {
    if (!x.parts.empty() && this->parameter_shape().rank() > 0) {
      fail(this->name(), "a function of a tuple takes numbers as parameters, got shape ",
           this->parameter_shape());
    }
    this->check_shape(x.shape);
    f_.check(x);
  }

 protected:
  Wrapper(std::string_view name, const F& f) : Wrapper(name, f, f) {}

  /// For a wrapper of `given` that works through another function, f.
  Wrapper(std::string_view name, const Description& given, F f)
      : Base<Derived>(name, {}), f_(std::move(f)) {
    this->declare_part(given);
    this->declare_arguments_of(given);
    this->declared_traits().cost = f_.traits().cost + 0.5;
  }

  /// States the properties that survive the change of variables x ↦ a ⊙ x + b, where only a
  /// separable f may have an array a.
  void keep_under_scaling(const Parameter& a, const Parameter& b = 0.0) {
    this->keep(f_, {&Traits::smooth, &Traits::proximable, &Traits::separable, &Traits::convex,
                    &Traits::indicator, &Traits::takes_tuples, &Traits::sloped,
                    &Traits::differentiable_prox});
    const bool is_shifted = largest_magnitude(b) > 0;
    if (a.is_uniform() && b.is_uniform()) this->keep(f_, {&Traits::permutation_invariant});
    if (f_.is_separable() || !is_shifted) this->keep(f_, {&Traits::many_steps});
    if (is_shifted) return;
    this->keep(f_, {&Traits::preserves_zeros, &Traits::sign_invariant, &Traits::homogeneous,
                    &Traits::frees_ungrouped});
    if (a.is_uniform()) this->keep(f_, {&Traits::of_singular_values});
    if (a.all(kPositive.holds)) this->keep(f_, {&Traits::nondecreasing});
    this->declare_groups_of(f_);
  }

  void work_through(F f) { f_ = std::move(f); }

  /// Room for what f is given. It is `out` itself if f works in blocks, since such an f never
  /// throws midway; that saves a block of the cache.
  template <class T>
  View<T> argument_space(const View<T>& out, BlockBuffer<T>& buffer) const {
    if (f_.works_in_blocks()) return out;
    return {out.size <= kBlock ? buffer.data() : argument_.take<T>(out.size), out};
  }

  /// Calls `use` with `op` of each step and of the parameters that meet it.
  template <class T, class Op, class Use, class... Parameters>
  PROXBASE_INLINE auto with_steps(const Entries& x, Step<T> gamma, Op op, const Use& use,
                                  const Parameters&... each) const {
    // A step that overflows or underflows acts as the nearest that does not.
    if (gamma.is_scalar() && (each.is_uniform() && ...))
      return use(Step<T>{Step<double>{op(gamma.scalar, each.scalar()...)}.rounded()});
    const Temporary<T> steps(steps_, x.size);
    const auto in_range = [op](auto... v) {
      return clamp(op(v...), std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    };
    transform(View<T>(steps.data(), x), in_range, gamma, each...);
    return use(Step<T>{1, steps.data()});
  }

  /// Runs a call on f after a change of variables: at `point(x, each...)`, and with
  /// `step(gamma, each...)` if it has a step.
  template <class T, class PointOp, class StepOp, class... Parameters>
  PROXBASE_INLINE double run_at(KernelCall<T> call, PointOp point, StepOp step,
                                const Parameters&... each) const {
    const Temporary<T> image(argument_, call.x.size);
    transform(View<T>(image.data(), call.x), point, call.x, each...);
    call.x.data = image.data();
    if (call.writes() != Writes::Point && call.writes() != Writes::Tangent) return call.run(f_);
    const auto run = [&](Step<T> changed) {
      call.gamma = changed;
      return call.run(f_);
    };
    return with_steps(call.x, call.gamma, step, run, each...);
  }

  /// The slopes through a change of variables that swaps left and right where `signs` is negative.
  template <class T>
  void slope_across_signs(const View<const T>& x, Side side, const Parameter& signs,
                          const View<T>& out) const {
    const Temporary<T> opposite(steps_, x.size);
    const Side other_side = side == Side::Left ? Side::Right : Side::Left;
    Base<Derived>::template do_slope<T>(x, other_side, {opposite.data(), x});
    Base<Derived>::template do_slope<T>(x, side, out);
    const auto choose = [](auto same, auto other, auto by) { return select(by > 0, same, other); };
    transform(out, choose, out, opposite.data(), signs);
  }

  /// f on the entries `kept`. Unless it is separable, the zeros in the others must reach it as
  /// zeros, which the wrapper states by `keeps_zeros`.
  [[nodiscard]] auto restricted(const Entries& kept, bool keeps_zeros = false) const {
    if (!keeps_zeros && !this->is_separable()) this->lacks("restrict, since f is not separable");
    return f_.do_restrict(kept);
  }

  /// The violations of a function whose slopes at zero are `factor` times those of f, given the
  /// gradient `op(g, each...)`.
  template <class T, class Op = std::identity, class... Parameters>
  void scaled_kkt_violation(const View<const T>& g, double factor, T* out, Op op = {},
                            const Parameters&... each) const {
    const Temporary<T> reduced(argument_, g.size);
    transform(
        View<T>(reduced.data(), g), [op, rate = 1 / factor](auto... v) { return op(v...) * rate; },
        g, each...);
    f_.template do_kkt_violation<T>({reduced.data(), g}, out);
    scale_coordinates(g, abs(factor), out);
  }

  /// The violation of a group of f(factor · x).
  template <class T>
  void scaled_group_descent(const View<const T>& x, const View<const T>& g, double factor,
                            T* out) const {
    const View<T> point(argument_.take<T>(2 * x.size), x);
    const View<T> slopes(point.data + x.size, x);
    scale<T>(x, factor, point);
    scale<T>(g, 1 / factor, slopes);
    f_.template do_group_descent<T>(point, slopes, out);
    *out *= static_cast<T>(abs(factor));
  }

  /// Multiplies by `factor` what a kernel has written for each coordinate of x.
  template <class T>
  void scale_coordinates(const Entries& x, double factor, T* out) const {
    const bool per_group = this->coordinate_groups().has_value();
    const Index count = !per_group                     ? x.size
                        : x.group == Entries::kNoGroup ? this->coordinates_shape(x.shape()).size()
                                                       : 1;
    const View<T> values(out, Entries{x.layout, count});
    scale<T>(values, factor, values);
  }

 private:
  F f_;
  Workspace argument_;
  Workspace steps_;
};

}  // namespace proxbase
