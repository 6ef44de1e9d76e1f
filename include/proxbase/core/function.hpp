#pragma once

#include <complex>
#include <utility>

#include "proxbase/core/array/staging.hpp"
#include "proxbase/core/function/steps.hpp"
#include "proxbase/core/function/tuple.hpp"
#include "proxbase/core/kernels.hpp"

namespace proxbase {

/// A sparse iterate. What the oracles do with one is in iterates/oracles.hpp.
template <class X>
concept IterateType = requires(const X& x) { x.active_coordinates(); };

/// What the oracles do with one is in complex/oracles.hpp.
template <class X>
concept ComplexArray = Array<X> && requires(ScalarIn<X> z) { z.imag(); };

/// What a function may be evaluated at.
template <class X>
concept Point = Array<X> || IterateType<X>;

/// The oracles of every function. They check their arguments, bring them into the form that the
/// kernels of `Derived` take (see Kernels), and write nothing when they throw.
///
/// An array is an Eigen vector, matrix, map, block or expression, a contiguous range or a Strided,
/// of float or double. A Point may also be an iterate. `out` may be `x` or overlap it. `gamma` is a
/// number, or where the function allows it an array with a step per entry or per group. A function
/// owns its workspace, so each thread needs its own copy.
template <class Derived>
class Function : public Kernels<Derived> {
 public:
  /// f(x); infinite outside the domain.
  template <Point X>
  double operator()(const X& x) const {
    const auto monitor = this->monitor();
    if constexpr (IterateType<X>) {
      return iterate_value(self(), staging_, x);
    } else if constexpr (ComplexArray<X>) {
      return complex_at(Oracle::Value, x, 1.0, Strided<ScalarIn<X>>());
    } else {
      if (const auto run = as_run(x)) return value_of_run(*run);
      return value_of<ScalarIn<X>>(strided(stored(x)));
    }
  }

  /// Writes argmin f(z) + ‖z − x‖² / (2 gamma), to an array or an iterate.
  template <Point X, class Gamma, class Out>
  void prox(const X& x, const Gamma& gamma, Out&& out) const {
    prox_at(x, gamma, out, false);
  }

  template <Point X, class Gamma = double>
  [[nodiscard]] auto prox(const X& x, const Gamma& gamma = 1.0) const {
    auto out = array_like(x);
    prox(x, gamma, out);
    return out;
  }

  /// Writes the proximal point and returns the value there.
  template <Point X, class Gamma, class Out>
  double value_and_prox(const X& x, const Gamma& gamma, Out&& out) const {
    return prox_at(x, gamma, out, true);
  }

  template <Point X, class Out>
  void gradient(const X& x, Out&& out) const {
    gradient_at(x, out, false);
  }

  template <Array X>
  [[nodiscard]] auto gradient(const X& x) const {
    auto out = array_like(x);
    gradient(x, out);
    return out;
  }

  /// Writes the gradient and returns f(x).
  template <Point X, class Out>
  double value_and_gradient(const X& x, Out&& out) const {
    return gradient_at(x, out, true);
  }

  /// The same oracles on a tuple of arrays, for a function that takes one. `out` is a tuple of
  /// references, as from std::tie.
  template <TupleType X>
  double operator()(const X& x) const {
    return on_tuple(self(), staging_, Oracle::Value, x, 1, x);
  }

  template <TupleType X, TupleType Out>
  void prox(const X& x, double gamma, const Out& out) const {
    on_tuple(self(), staging_, Oracle::Prox, x, gamma, out);
  }

  template <TupleType X, TupleType Out>
  double value_and_prox(const X& x, double gamma, const Out& out) const {
    return on_tuple(self(), staging_, Oracle::ValueAndProx, x, gamma, out);
  }

  template <TupleType X, TupleType Out>
  void gradient(const X& x, const Out& out) const {
    on_tuple(self(), staging_, Oracle::Gradient, x, 1, out);
  }

  template <TupleType X, TupleType Out>
  double value_and_gradient(const X& x, const Out& out) const {
    return on_tuple(self(), staging_, Oracle::ValueAndGradient, x, 1, out);
  }

  /// How the iterations went in the last call that ran any, those inside wrappers included.
  [[nodiscard]] const Convergence& convergence() const { return *convergence_; }

  /// While the result lives, it collects that report from the kernels that this thread calls.
  [[nodiscard]] std::optional<ConvergenceMonitor> monitor() const {
    if (!this->traits().iterative) return std::nullopt;
    return std::optional<ConvergenceMonitor>(std::in_place, *convergence_);
  }

  /// The workspaces of the oracles, for a binding with arguments of its own kind.
  [[nodiscard]] const Staging& staging() const { return staging_; }

  /// Writes the partial derivatives at the flat indices `wanted`, without computing the others.
  template <Point X, class Out>
  void gradient_entries(const X& x, std::span<const Index> wanted, Out&& out) const {
    require_smooth("gradient_entries");
    with_input(x, this->traits().multiplies_stored_entries, [&]<class T>(View<const T> in) {
      for (const Index i : wanted) check_index(this->name(), "S", i, in.shape().size(), "entries");
      write_apart<T>(strided(out), {{std::ssize(wanted)}}, [&](View<T> to) {
        self().template do_gradient_entries<T>(in, {to.data, Entries::listed(*in.layout, wanted)});
      });
    });
  }

  /// Writes the Hessian at x times the array v.
  template <Point X, Array V, class Out>
  void hessian_vec(const X& x, const V& v, Out&& out) const {
    require_smooth("hessian_vec");
    with_input(x, false, [&]<class T>(View<const T> in) {
      write_apart<T>(strided(out), *in.layout, [&](View<T> to) {
        self().do_hessian_vec(in, direction_at(in, stored(v)), to);
      });
    });
  }

  /// Writes the derivative of the prox at x along the array v. At a kink of the prox it is one of
  /// the one-sided derivatives.
  template <Point X, Array V, class Gamma, class Out>
  void prox_jvp(const X& x, const V& v, const Gamma& gamma, Out&& out) const {
    this->require_oracle(this->is_proximable() && this->traits().differentiable_prox, "prox_jvp",
                         "a function whose prox has a known derivative");
    with_input(x, false, [&]<class T>(View<const T> in) {
      const auto& source = stored(v);
      const View<const T> along = direction_at(in, source);
      const Strided<T> array = strided(out);
      check_output(array.shape, in.shape());
      const Step<T> step = staged_step<T>(*this, gamma, *in.layout, array, staging_.steps);
      const auto shares = [&](const T* input) {
        return may_overlap(Strided<const T>::contiguous(input, *in.layout), array);
      };
      const StagedOutput<T> output(
          array, *in.layout, staging_.output,
          shares(in.data) || shares(along.data) || this->traits().calls_back);
      over_blocks(in.size, [&](Index offset, Index count) {
        self().do_prox_jvp(in.part(offset, count), along.part(offset, count), step.part(offset),
                           output.view().part(offset, count));
        return 0.0;
      });
      output.commit();
    });
  }

  /// Writes the linear predictor of a loss of a design matrix; `out` has `predictor_shape()`.
  template <Point X, class Out>
  void predictor(const X& x, Out&& out) const {
    const auto& shape = this->predictor_shape();
    this->require_oracle(shape.has_value(), "predictor", "a loss of a design matrix");
    with_input(x, this->traits().multiplies_stored_entries, [&]<class T>(View<const T> in) {
      write_apart<T>(strided(out), {*shape}, [&](View<T> to) { self().do_predictor(in, to); });
    });
  }

  /// An upper bound on the Lipschitz constant of the gradient; infinite if there is none.
  [[nodiscard]] double lipschitz() const {
    require_smooth("lipschitz");
    return self().do_lipschitz();
  }

  /// Writes such a bound for each partial derivative along its own entry, to an array of doubles of
  /// the shape of x.
  template <class Out>
  void coordinate_lipschitz(Out&& out) const {
    require_smooth("coordinate_lipschitz");
    const Strided<double> array = strided(out);
    const Layout layout{array.shape};
    self().check(layout);
    write_apart<double>(array, layout,
                        [&](View<double> to) { self().do_coordinate_lipschitz(to); });
  }

  /// The term of entry i at v. `shape`, that of x, is needed where parameters broadcast to it.
  [[nodiscard]] double value_entry(double v, Index i,
                                   const std::optional<Shape>& shape = {}) const {
    this->require_oracle(this->is_separable(), "value_entry", "a separable function");
    return self().do_value_entry(v, i, shape_holding(i, shape));
  }

  [[nodiscard]] double prox_entry(double v, Index i, double gamma = 1,
                                  const std::optional<Shape>& shape = {}) const {
    this->require_oracle(this->is_separable(), "prox_entry", "a separable function");
    return self().do_prox_entry(v, i, shape_holding(i, shape), checked_step(*this, gamma));
  }

  /// Replaces coordinate k of x, an entry or a group, by its proximal point. Returns the new
  /// values, which last until the next call.
  template <class X>
    requires Array<std::remove_cvref_t<X>>
  auto prox_coordinate(X&& x, Index k, double gamma = 1) const {
    using T = ScalarIn<std::remove_cvref_t<X>>;
    const Strided<T> array = strided(x);
    const Layout layout{array.shape};
    const Step<T> step{checked_step(*this, gamma)};
    const View<T> coordinate = coordinate_of<T>(array, layout, k, "prox_coordinate");
    self().template do_prox<T>(coordinate, step, coordinate);
    scatter<T>(coordinate, array);
    return std::span<const T>(coordinate.data, coordinate.size);
  }

  /// The same on an iterate, whose coordinate is stored once it is not zero.
  template <IterateType X>
  auto prox_coordinate(X& x, Index k, double gamma = 1) const {
    require_coordinates("prox_coordinate");
    return iterate_prox_coordinate(self(), staging_, x, k, checked_step(*this, gamma));
  }

  /// The steepest rate of descent as coordinate k leaves zero, given the whole gradient g of the
  /// smooth part: positive when it should leave.
  template <Array G, std::integral K>
  [[nodiscard]] double kkt_violation(const G& g, K k) const {
    using T = ScalarIn<G>;
    const auto& source = stored(g);
    const Strided<const T> array = strided(source);
    const Layout layout{array.shape};
    T violation = 0;
    self().template do_kkt_violation<T>(coordinate_of<T>(array, layout, k, "kkt_violation"),
                                        &violation);
    return violation;
  }

  /// The same for every coordinate; `out` has `coordinates_shape(g)`.
  template <Array G, class Out>
    requires Array<std::remove_cvref_t<Out>>
  void kkt_violation(const G& g, Out&& out) const {
    using T = ScalarIn<G>;
    require_coordinates("kkt_violation");
    per_coordinate<T>(strided(stored(g)), strided(out),
                      [&](View<const T> in, T* to) { self().do_kkt_violation(in, to); });
  }

  /// The slope of the term of entry i at |v|, or of group i at the norm v, from the right.
  [[nodiscard]] double lla_weight(double v, Index i, const std::optional<Shape>& shape = {}) const {
    require_folded_concave("lla_weight");
    const auto& groups = this->coordinate_groups();
    const Layout layout{groups ? checked_shape(shape) : shape_holding(i, shape)};
    if (groups) check_index(this->name(), "i", i, groups->count(layout.shape.size()), "groups");
    const Entries entry = Entries::listed(layout, {&i, 1}, groups ? i : Entries::kNoGroup);
    double weight = 0;
    self().template do_lla_weights<double>({&v, entry}, &weight);
    return weight;
  }

  /// The weights of the local linear approximation at x; `out` has `coordinates_shape(x)`.
  template <Array X, class Out>
  void lla_weights(const X& x, Out&& out) const {
    using T = ScalarIn<X>;
    require_folded_concave("lla_weights");
    per_coordinate<T>(strided(stored(x)), strided(out),
                      [&](View<const T> in, T* to) { self().do_lla_weights(in, to); });
  }

  template <IterateType X, class Out>
  void lla_weights(const X& x, Out&& out) const {
    using T = typename X::Scalar;
    require_folded_concave("lla_weights");
    self().check(x.layout());
    write_apart<T>(strided(out), {coordinates_shape(x.shape())},
                   [&](View<T> to) { iterate_lla_weights(self(), staging_, x, to); });
  }

  /// The function z ↦ f(x), where x is z at the flat indices `kept` and zero elsewhere. It is an
  /// AnyFunction if the terms of those zeros may add a constant.
  [[nodiscard]] auto restrict(std::span<const Index> kept,
                              const std::optional<Shape>& shape = {}) const {
    const Layout layout{checked_shape(shape)};
    for (const Index i : kept) check_index(this->name(), "S", i, layout.shape.size(), "entries");
    std::vector<Index> sorted(kept.begin(), kept.end());
    std::ranges::sort(sorted);
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
      fail(this->name(), "S must hold distinct indices, but ", *twice, " occurs twice");
    }
    const Entries entries = Entries::listed(layout, kept);
    if constexpr (Derived::kOmitsNothing) {
      return self().do_restrict(entries);
    } else {
      return restrict_with_constant(self(), entries);  // in core/plus_constant.hpp
    }
  }

  /// The shape of an array with a number for each coordinate of x.
  [[nodiscard]] Shape coordinates_shape(const Shape& x) const {
    const auto& groups = this->coordinate_groups();
    return groups ? Shape{groups->count(x.size())} : x;
  }

  /// Adds up `visit(offset, count)` over a separable function's blocks, so that wrappers work in
  /// the cache and threads share the array. Any other function gets all `n` entries at once.
  template <class Visit>
  double over_blocks(Index n, const Visit& visit) const {
    const Traits& traits = this->traits();
    if (n <= kBlock || !traits.separable || traits.calls_back) return visit(Index{0}, n);
    return sum_blocks(n, traits.cost, visit);
  }

 protected:
  using Kernels<Derived>::Kernels;
  using Kernels<Derived>::self;

 private:
  template <class X, class Gamma, class Out>
  double prox_at(const X& x, const Gamma& gamma, Out& out, bool with_value) const {
    this->require_oracle(this->is_proximable(), "prox", "a proximable function");
    const auto monitor = this->monitor();
    if constexpr (IterateType<X> || IterateType<Out>) {
      return iterate_prox(self(), staging_, x, gamma, out, with_value);
    } else if constexpr (ComplexArray<X>) {
      return complex_at(with_value ? Oracle::ValueAndProx : Oracle::Prox, x, gamma, strided(out));
    } else {
      using T = ScalarIn<X>;
      if constexpr (std::is_arithmetic_v<Gamma>) {
        if (const auto runs = plain_runs(x, out))
          return map(*runs, ProxKernel<T>{self(), {checked_step(*this, gamma)}, with_value});
      }
      return prox_of<T>(strided(stored(x)), gamma, strided(out), with_value);
    }
  }

  template <class X, class Out>
  double gradient_at(const X& x, Out& out, bool with_value) const {
    require_smooth("gradient");
    const auto monitor = this->monitor();
    if constexpr (IterateType<X>) {
      double value = 0;
      with_input(x, this->traits().multiplies_stored_entries, [&]<class T>(View<const T> in) {
        write_apart<T>(strided(out), x.layout(),
                       [&](View<T> to) { value = gradient_kernel<T>(with_value)(in, to); });
      });
      return value;
    } else if constexpr (ComplexArray<X>) {
      return complex_at(with_value ? Oracle::ValueAndGradient : Oracle::Gradient, x, 1.0,
                        strided(out));
    } else {
      using T = ScalarIn<X>;
      if (const auto runs = plain_runs(x, out)) return map(*runs, gradient_kernel<T>(with_value));
      return gradient_of<T>(strided(stored(x)), strided(out), with_value);
    }
  }

  template <class X, class Gamma>
  double complex_at(Oracle oracle, const X& x, const Gamma& gamma,
                    const Strided<ScalarIn<X>>& out) const {
    return on_complex(self(), staging_, oracle, Strided<const ScalarIn<X>>(strided(stored(x))),
                      gamma, out);
  }

  /// `v`, checked and laid out like x.
  template <class T, class V>
  View<const T> direction_at(const View<const T>& x, const V& v) const {
    const Strided<const T> direction = strided(v);
    if (direction.shape != x.shape())
      fail(this->name(), "v must have the shape of x, ", x.shape(), ", got ", direction.shape);
    return staged_input(direction, *x.layout, staging_.magnitudes);
  }

  /// Calls `use` with the whole of x, or with the stored entries of an iterate if they suffice.
  template <class X, class Use>
  void with_input(const X& x, bool stored_suffice, const Use& use) const {
    if constexpr (IterateType<X>) {
      self().check(x.layout());
      use(stored_suffice ? x.stored_entries(staging_) : x.all_entries(staging_));
    } else {
      const auto& source = stored(x);
      const Strided<const ScalarIn<X>> array = strided(source);
      const Layout layout = layout_of(array);
      self().check(layout);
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
  PROXBASE_NOINLINE double value_of(const Strided<const T>& x) const {
    const Layout layout = layout_of(x);
    self().check(layout);
    return value_by_blocks(staged_input(x, layout, staging_.input));
  }

  template <class T>
  double value_of_run(std::span<const T> x) const {
    const Layout layout{{std::ssize(x)}};
    self().check(layout);
    if (std::ssize(x) <= kBlock) return self().template do_value<T>({x.data(), layout}, 0);
    return value_by_blocks<T>({x.data(), layout});
  }

  template <class T>
  PROXBASE_NOINLINE double value_by_blocks(const View<const T>& x) const {
    return kernel_blocks(x.size, [&](Index offset, Index count) {
      return self().do_value(x.part(offset, count), 0);
    });
  }

  template <Precision T, class Gamma>
  PROXBASE_NOINLINE double prox_of(const Strided<const T>& x, const Gamma& gamma,
                                   const Strided<T>& out, bool with_value) const {
    const Layout layout = checked_layout(x, out);
    const Step<T> step = staged_step<T>(*this, gamma, layout, out, staging_.steps);
    return map(x, out, layout, ProxKernel<T>{self(), step, with_value});
  }

  template <Precision T>
  PROXBASE_NOINLINE double gradient_of(const Strided<const T>& x, const Strided<T>& out,
                                       bool with_value) const {
    return map(x, out, checked_layout(x, out), gradient_kernel<T>(with_value));
  }

  template <class T>
  struct ProxKernel {
    const Derived& f;
    Step<T> step;
    bool with_value;

    PROXBASE_INLINE double operator()(const View<const T>& x, const View<T>& out) const {
      if (with_value) return f.do_value_and_prox(x, step.part(x.first), out);
      f.do_prox(x, step.part(x.first), out);
      return 0;
    }
  };

  template <class T>
  auto gradient_kernel(bool with_value) const {
    return [this, with_value](const View<const T>& x, const View<T>& out) {
      if (with_value) return self().do_value_and_gradient(x, out);
      self().do_gradient(x, out);
      return 0.0;
    };
  }

  template <Precision T, class Kernel>
  void per_coordinate(const Strided<const T>& x, const Strided<T>& out, Kernel kernel) const {
    if (!this->coordinate_groups()) {
      map(x, out, checked_layout(x, out), [&](View<const T> in, View<T> to) {
        kernel(in, to.data);
        return 0.0;
      });
      return;
    }
    const Layout layout = layout_of(x);
    self().check(layout);
    const Layout per_group{coordinates_shape(x.shape)};
    check_output(out.shape, per_group.shape);
    const StagedOutput<T> output(out, per_group, staging_.output, may_overlap(x, out));
    kernel(staged_input(x, layout, staging_.input), output.view().data);
    output.commit();
  }

  /// Runs a kernel from x to an output of the same shape, and adds up what it returns.
  template <class T, class Kernel>
  double map(const Strided<const T>& x, const Strided<T>& out, const Layout& layout,
             Kernel kernel) const {
    const bool never_fails = this->is_separable() && !this->traits().calls_back;
    const StagedOutput<T> output(out, layout, staging_.output, this->traits().calls_back);
    const View<const T> in = output.input(x, staging_.input, never_fails);
    const double total = map_by_blocks(in, output.view(), kernel);
    output.commit();
    return total;
  }

  template <class T, class Kernel>
  PROXBASE_INLINE double map(const Runs<T>& runs, const Kernel& kernel) const {
    const Layout layout{{runs.size}};
    self().check(layout);
    if (runs.size <= kBlock) return kernel({runs.in, layout}, {runs.out, layout});
    return map_by_blocks<T>({runs.in, layout}, {runs.out, layout}, kernel);
  }

  template <class T, class Kernel>
  PROXBASE_NOINLINE double map_by_blocks(const View<const T>& x, const View<T>& out,
                                         Kernel kernel) const {
    return kernel_blocks(x.size, [&](Index offset, Index count) {
      return kernel(x.part(offset, count), out.part(offset, count));
    });
  }

  /// A function that costs one sweep cuts its own blocks, at less cost for each.
  template <class Visit>
  double kernel_blocks(Index n, const Visit& visit) const {
    return this->traits().cost <= 1 ? visit(Index{0}, n) : over_blocks(n, visit);
  }

  /// x and `out`, if they need no staging. On a short vector that would cost more than the kernel.
  template <class X, class Out>
  std::optional<Runs<ScalarIn<X>>> plain_runs(const X& x, Out& out) const {
    return this->traits().calls_back ? std::nullopt : as_runs(x, out);
  }

  template <class T>
  Layout checked_layout(const Strided<const T>& x, const Strided<T>& out) const {
    Layout layout = layout_of(x, out);
    self().check(layout);
    check_output(out.shape, x.shape);
    return layout;
  }

  void check_output(const Shape& out, const Shape& needed) const {
    if (out != needed) fail(this->name(), "out must have shape ", needed, ", got ", out);
  }

  /// A copy of coordinate k of x.
  template <class T>
  View<T> coordinate_of(const Strided<const T>& x, const Layout& layout, Index k,
                        std::string_view oracle) const {
    require_coordinates(oracle);
    self().check(layout);
    const auto& groups = this->coordinate_groups();
    check_index(this->name(), "k", k, coordinates_shape(x.shape).size(),
                groups ? "groups" : "entries");
    const Groups single(1);
    const Groups& coordinates = groups ? *groups : single;
    const auto indices = coordinates.indices(k, staging_.indices.take<Index>(coordinates.size(k)));
    const Entries entries = Entries::listed(layout, indices, groups ? k : Entries::kNoGroup);
    const View<T> copy(staging_.input.take<T>(entries.size), entries);
    gather(x, copy);
    return copy;
  }

  const Shape& checked_shape(const std::optional<Shape>& shape) const {
    if (!shape) return this->assumed_shape();
    self().check(Layout{*shape});
    return *shape;
  }

  const Shape& shape_holding(Index i, const std::optional<Shape>& given) const {
    const Shape& shape = checked_shape(given);
    check_index(this->name(), "i", i, shape.size(), "entries");
    return shape;
  }

  void require_smooth(std::string_view oracle) const {
    this->require_oracle(this->is_smooth(), oracle, "a smooth function");
  }

  void require_coordinates(std::string_view oracle) const {
    this->require_oracle(this->is_separable() || this->coordinate_groups(), oracle,
                         "a separable function or a group penalty");
  }

  void require_folded_concave(std::string_view oracle) const {
    this->require_oracle(this->traits().folded_concave, oracle,
                         "a concave penalty with a finite slope at zero");
  }

  Staging staging_;
  Cold<Convergence> convergence_;
};

/// A type that has the oracles and kernels of Function.
template <class F>
concept FunctionType =
    std::derived_from<F, Description> && requires(const F& f, View<const double> x) {
      { f.do_value(x, 0.0) } -> std::same_as<double>;
    };

}  // namespace proxbase
