#pragma once

#include "proxbase/calculus/detail/iterative/dykstra.hpp"
#include "proxbase/calculus/detail/parts/function_list.hpp"

namespace proxbase {

/// What IterativeSum and IndIntersection share.
template <class Derived, class List>
class ByDykstra : public Combination<Derived, List> {
 public:
  [[nodiscard]] double tol() const { return dykstra_.settings().tol; }
  [[nodiscard]] Index maxiter() const { return dykstra_.settings().maxiter; }
  [[nodiscard]] bool warmstart() const { return dykstra_.settings().warmstart; }

  void check(const Layout& x) const { this->check_with_each(x); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const double size = norm_linf<T>(x);
    return this->total_value(
        x, slack + (size < kInfinity ? max(100 * dykstra_.tolerance<T>() * size,
                                           2 * dykstra_.tolerance<T>() * norm_l2<T>(x))
                                     : 0));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    const auto term_prox = [&](Index term, View<const T> in, View<T> to) {
      double value = 0;
      for_parts(this->fs(), term, term + 1, [&](const auto& f, Index /*k*/) {
        value = prox_of<T>(f, in, gamma, to, !f.is_indicator());
      });
      return value;
    };
    return dykstra_.solve<T>(x, gamma.scalar, term_prox, out) + indicator_at_projection<T>(out);
  }

 protected:
  ByDykstra(std::string_view name, List fs, double tol, Index maxiter, bool warmstart)
      : Combination<Derived, List>(name, std::move(fs)),
        dykstra_({this->count(), this->require("tol", tol, kFraction), maxiter, warmstart,
                  this->is_convex(), this->is_indicator()}) {
    if (maxiter < 1) fail(name, "maxiter must be at least 1, got ", maxiter);
    for_each_part(this->fs(), [&](const Description& f, Index /*k*/) {
      this->expect(f.is_proximable(), "each function", f, "proximable");
    });
    this->share_argument();
    Traits& traits = this->declared_traits();
    traits.smooth = traits.many_steps = traits.differentiable_prox = false;
    traits.iterative = true;
    traits.warm_started |= warmstart;
    traits.cost = 30 * (traits.cost + 20);
  }

 private:
  Dykstra dykstra_;
};

/// The sum of convex functions of one x, with a prox computed from theirs by Dykstra's algorithm.
///
/// It stops when the point and every correction move by less than `tol` times the norm of the
/// point, or after `maxiter` rounds, with a ConvergenceWarning. With `warmstart` a call starts from
/// the last. Terms of GroupNormL2 give overlapping groups.
template <class List>
class IterativeSum : public ByDykstra<IterativeSum<List>, List> {
 public:
  explicit IterativeSum(List fs, double tol = 1e-10, Index maxiter = 10'000, bool warmstart = true)
      : ByDykstra<IterativeSum, List>("IterativeSum", std::move(fs), tol, maxiter, warmstart) {
    for_each_part(this->fs(), [&](const Description& f, Index /*k*/) {
      this->expect(f.is_convex(), "each function", f, "convex");
    });
  }

  template <FunctionType... Fs>
  explicit IterativeSum(Fs... fs) : IterativeSum(List{std::move(fs)...}) {}
};

template <FunctionType... Fs>
IterativeSum(Fs...) -> IterativeSum<std::tuple<Fs...>>;

/// The indicator of the intersection of sets, projected onto by Dykstra's algorithm, accelerated.
///
/// The result lies in the last set, and within the tolerance of the others. `tol`, `maxiter` and
/// `warmstart` are as in IterativeSum. With a nonconvex set the iteration is only a heuristic.
template <class List>
class IndIntersection : public ByDykstra<IndIntersection<List>, List> {
 public:
  explicit IndIntersection(List sets, double tol = 1e-10, Index maxiter = 10'000,
                           bool warmstart = true)
      : ByDykstra<IndIntersection, List>("IndIntersection", std::move(sets), tol, maxiter,
                                         warmstart) {
    for_each_part(this->fs(), [&](const Description& f, Index /*k*/) {
      this->expect(f.is_indicator(), "each function", f, "the indicator of a set");
    });
  }

  template <FunctionType... Sets>
  explicit IndIntersection(Sets... sets) : IndIntersection(List{std::move(sets)...}) {}

  [[nodiscard]] const List& sets() const { return this->fs(); }
};

template <FunctionType... Sets>
IndIntersection(Sets...) -> IndIntersection<std::tuple<Sets...>>;

}  // namespace proxbase
