#pragma once

#include <complex>
#include <utility>

#include "proxbase/core/function/coordinates.hpp"
#include "proxbase/core/function/tuple.hpp"

namespace proxbase {

template <class X>
concept PointOrTuple = Point<X> || TupleType<X>;

template <class X>
concept RealArray = Array<X> && !ComplexArray<X>;

/// An array of integers, say, which real_input refuses.
template <class X>
concept WrongArray = RealArray<X> && !Precision<ScalarIn<X>>;

/// The oracles of every function. They check their arguments, bring them into the form that the
/// kernels of `Derived` take (see Kernels), and write nothing when they throw.
///
/// An array is an Eigen vector, matrix, map, block or expression, a contiguous range or a Strided,
/// of float or double. A Point may also be an iterate. For a function of a tuple of
/// arrays, `out` is a tuple of references, as from std::tie. `out` may be `x` or overlap it,
/// and is resized if it is empty.
/// `gamma` is a number, or where the function allows it an array with a step per entry or per
/// group. A function owns its workspace, so each thread needs its own copy.
template <class Derived>
class Function : public CoordinateOracles<Derived> {
 public:
  /// f(x); infinite outside the domain.
  template <PointOrTuple X>
  double operator()(const X& x) const {
    const auto monitor = this->monitor();
    if constexpr (WrongArray<X>) {
      return (*this)(real_input(stored(x)));
    } else if constexpr (RealArray<X>) {
      if (const auto run = as_run(x)) return this->value_of_run(*run);
      return this->template staged_value<ScalarIn<X>>(strided(stored(x)));
    } else {
      return OraclesAt<X>::value(self(), x);
    }
  }

  /// Writes argmin f(z) + ‖z − x‖² / (2 gamma), to an array or an iterate.
  template <PointOrTuple X, class Gamma, class Out>
  void prox(const X& x, const Gamma& gamma, Out&& out) const {
    map_at<Oracle::Prox>(x, gamma, out);
  }

  template <Point X, class Gamma = double>
  [[nodiscard]] auto prox(const X& x, const Gamma& gamma = 1.0) const {
    auto out = array_like(x);
    prox(x, gamma, out);
    return out;
  }

  /// Writes the proximal point and returns the value there.
  template <PointOrTuple X, class Gamma, class Out>
  double value_and_prox(const X& x, const Gamma& gamma, Out&& out) const {
    return map_at<Oracle::ValueAndProx>(x, gamma, out);
  }

  template <PointOrTuple X, class Out>
  void gradient(const X& x, Out&& out) const {
    map_at<Oracle::Gradient>(x, 1.0, out);
  }

  template <Array X>
  [[nodiscard]] auto gradient(const X& x) const {
    auto out = array_like(x);
    gradient(x, out);
    return out;
  }

  /// Writes the gradient and returns f(x).
  template <PointOrTuple X, class Out>
  double value_and_gradient(const X& x, Out&& out) const {
    return map_at<Oracle::ValueAndGradient>(x, 1.0, out);
  }

  /// How the iterations went in the last call that ran any, those inside wrappers included.
  [[nodiscard]] const Convergence& convergence() const { return *convergence_; }

  /// While the result lives, it collects that report from the kernels that this thread calls.
  [[nodiscard]] std::optional<ConvergenceMonitor> monitor() const {
    if (!this->traits().iterative) return std::nullopt;
    return std::optional<ConvergenceMonitor>(std::in_place, *convergence_);
  }

  /// Writes the partial derivatives at the flat indices `wanted`, without computing the others.
  template <Point X, class Out>
  void gradient_entries(const X& x, std::span<const Index> wanted, Out&& out) const {
    require_smooth("gradient_entries");
    write_from(Oracle::GradientEntries, x, out, {{std::ssize(wanted)}}, wanted);
  }

  /// Writes the Hessian at x times the array v.
  template <Point X, Array V, class Out>
  void hessian_vec(const X& x, const V& v, Out&& out) const {
    require_smooth("hessian_vec");
    this->with_input(x, [&]<class T>(View<const T> in) {
      this->template write_apart<T>(writable<T>(out, in.shape()), *in.layout, [&](View<T> to) {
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
    this->with_input(x, [&]<class T>(View<const T> in) {
      const auto& source = stored(v);
      const View<const T> along = direction_at(in, source);
      const Strided<T> array = writable<T>(out, in.shape());
      this->check_output(array.shape, in.shape());
      const Step<T> step = staged_step<T>(*this, gamma, *in.layout, array, this->staging().steps);
      const auto shares = [&](const T* input) {
        return may_overlap(Strided<const T>::contiguous(input, *in.layout), array);
      };
      const StagedOutput<T> output(
          array, *in.layout, this->staging().output,
          shares(in.data) || shares(along.data) || this->traits().calls_back);
      this->over_blocks(in.size, [&](Index offset, Index count) {
        self().do_prox_jvp(in.part(offset, count), along.part(offset, count), step.part(offset),
                           output.view().part(offset, count));
        return 0.0;
      });
      output.commit();
    });
  }

  /// Writes the linear predictor of a loss of a design matrix; `out` has `predictor_shape(x)`.
  template <Point X, class Out>
  void predictor(const X& x, Out&& out) const {
    const std::optional<Shape> shape = this->predictor_shape(shape_of(x));
    this->require_oracle(shape.has_value(), "predictor", "a loss of a design matrix");
    write_from(Oracle::Predictor, x, out, {*shape});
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
    const Strided<double> array = writable<double>(out, this->shape().value_or(Shape()));
    const Layout layout{array.shape};
    this->check_real(layout);
    this->template write_apart<double>(
        array, layout, [&](View<double> to) { self().do_coordinate_lipschitz(to); });
  }

 protected:
  using CoordinateOracles<Derived>::CoordinateOracles;
  using CoordinateOracles<Derived>::self;

 private:
  /// The prox or the gradient.
  template <Oracle O, class X, class Gamma, class Out>
  double map_at(const X& x, const Gamma& gamma, Out& out) const {
    require_offered(*this, O);
    const auto monitor = this->monitor();
    if constexpr (Resizable<Out> && Point<X>) {
      if (out.size() == 0) resize_if_empty(out, shape_of(x));
    }
    if constexpr (WrongArray<X>) {
      return (*this)(x);
    } else if constexpr (IterateType<X> && O >= Oracle::Gradient) {
      return write_from(O, x, out, x.layout());
    } else if constexpr (IterateType<Out>) {
      return OraclesAt<Out>::map(self(), O, x, gamma, out);
    } else if constexpr (!RealArray<X>) {
      return OraclesAt<X>::map(self(), O, x, gamma, out);
    } else if constexpr (!WritableAs<Out, ScalarIn<X>>) {
      return (*this)(writable<ScalarIn<X>>(out));
    } else {
      if constexpr (std::is_arithmetic_v<Gamma>) {
        if (const auto runs = this->plain_runs(x, out))
          return this->template map_runs<O>(*runs, {checked_step(*this, gamma)});
      }
      return this->template staged_map<O, ScalarIn<X>>(strided(stored(x)), gamma, strided(out));
    }
  }

  /// Runs an oracle of a smooth function, for which the nonzeros of an iterate may suffice. `out`
  /// has the layout `result`, and stands for the entries of x that are `wanted`, if any are.
  template <class X, class Out>
  double write_from(Oracle oracle, const X& x, Out& out, const Layout& result,
                    std::span<const Index> wanted = {}) const {
    double value = 0;
    const auto write = [&]<class T>(const View<const T>& in, bool are_nonzeros = false) {
      for (const Index i : wanted) check_index(this->name(), "S", i, in.shape().size(), "entries");
      this->template write_apart<T>(writable<T>(out, result.shape), result, [&](View<T> to) {
        if (oracle == Oracle::GradientEntries) to = {to.data, Entries::listed(*in.layout, wanted)};
        const KernelCall<T> call{oracle, in, to};
        value = are_nonzeros ? self().do_at_nonzeros(AtNonzeros<T>{call}) : call.run(self());
      });
    };
    if constexpr (IterateType<X>) {
      if (this->traits().takes_nonzeros) {
        this->check_real(x.layout());
        write(x.stored_entries(this->staging()), true);
        return value;
      }
    }
    this->with_input(x, write);
    return value;
  }

  /// `v`, checked and laid out like x.
  template <class T, class V>
  View<const T> direction_at(const View<const T>& x, const V& v) const {
    const Strided<const T> direction = real_input(v);
    if (direction.shape != x.shape())
      fail(this->name(), "v must have the shape of x, ", x.shape(), ", got ", direction.shape);
    return staged_input(direction, *x.layout, this->staging().magnitudes);
  }

  void require_smooth(std::string_view oracle) const {
    this->require_oracle(this->is_smooth(), oracle, "a smooth function");
  }

  Cold<Convergence> convergence_;
};

/// A function that is not separable, and whose own kernels read a listed view as the nonzeros of an
/// array.
template <class Derived>
class ReadsNonzeros : public Function<Derived> {
 public:
  template <class T>
  double do_at_nonzeros(const AtNonzeros<T>& at) const {
    return at.call.run(this->self());
  }

 protected:
  ReadsNonzeros(std::string_view name, const Traits& traits) : Function<Derived>(name, traits) {
    this->declared_traits().takes_nonzeros = true;
  }
};

/// A type that has the oracles and kernels of Function.
template <class F>
concept FunctionType =
    std::derived_from<F, Description> && requires(const F& f, View<const double> x) {
      { f.do_value(x, 0.0) } -> std::same_as<double>;
    };

}  // namespace proxbase
