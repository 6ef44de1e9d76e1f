#pragma once

#include <variant>

#include "proxbase/calculus/detail/constrained/on_affine_set.hpp"
#include "proxbase/calculus/detail/constrained/on_ball.hpp"
#include "proxbase/calculus/detail/constrained/on_hyperplane.hpp"
#include "proxbase/calculus/detail/constrained/on_orthant.hpp"
#include "proxbase/calculus/detail/constrained/sparse_simplex.hpp"

namespace proxbase {

/// f on the set C, by whichever method takes the two. Constrained has removed the affine
/// forms around them, except for a shift of f, and it checks x and restricts by the f and C
/// that it was given.
template <FunctionType F, FunctionType Set>
class ExactPair : public Function<ExactPair<F, Set>> {
 public:
  ExactPair(F f, Set C)
      : Function<ExactPair>("Constrained", {}),
        f_(std::move(f)),
        set_(std::move(C)),
        method_(choose()) {
    this->declare_arguments_of(f_);
    this->declare_arguments_of(set_);
    this->declare_part(f_);
    this->declare_part(set_);
    const auto both = [&](bool Traits::* trait) {
      return f_.traits().*trait && set_.traits().*trait;
    };
    const bool is_entrywise = on_box() && f_.is_separable();
    const bool passes_steps = on_box() || on_hyperplane() || on_orthant();
    this->declare_properties(
        {.proximable = true,
         .separable = is_entrywise,
         .convex = both(&Traits::convex),
         .indicator = f_.is_indicator(),
         .preserves_zeros = both(&Traits::preserves_zeros),
         .permutation_invariant = both(&Traits::permutation_invariant),
         .sign_invariant = both(&Traits::sign_invariant),
         .homogeneous = both(&Traits::homogeneous),
         .of_singular_values = both(&Traits::of_singular_values),
         .nondecreasing = f_.is_nondecreasing() && set_.is_nondecreasing(),
         .many_steps = passes_steps && f_.traits().many_steps && !f_.coordinate_groups(),
         .warm_started = on_hyperplane() != nullptr,
         .sloped = is_entrywise && f_.traits().sloped,
         .may_throw = on_box() == nullptr,
         .differentiable_prox = f_.traits().differentiable_prox,
         .cost = this->traits().cost + (on_box() ? 0.5 : 4)});
    if (is_entrywise) check_domain_meets(*on_box());
    if (on_hyperplane() && on_hyperplane()->orthant())
      check_domain_meets(*on_hyperplane()->orthant());
  }

  [[nodiscard]] const F& f() const { return f_; }

  /// The form of the problem, if it is this one.
  [[nodiscard]] const OnBox<F>* on_box() const { return std::get_if<OnBox<F>>(&method_); }
  [[nodiscard]] const OnHyperplane<F>* on_hyperplane() const {
    return std::get_if<OnHyperplane<F>>(&method_);
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return set_.do_value(x, slack) + f_.do_value(x, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    if (const auto* const ball = std::get_if<OnBall<F>>(&method_))
      return ball->template prox<T>(*this, f_, x, gamma, out, with_value);
    if (on_orthant()) return on_orthant()->template prox<T>(f_, x, gamma, out, with_value);
    if (const auto* const sparse = std::get_if<SparseSimplex>(&method_))
      sparse->template prox<T>(x, out);
    if (on_box()) on_box()->template prox<T>(f_, x, gamma, out);
    if (on_hyperplane()) on_hyperplane()->template prox<T>(*this, f_, x, gamma, out);
    if (const auto* const affine = std::get_if<OnAffineSet>(&method_))
      affine->template prox<T>(x, gamma.scalar, out);
    if (!with_value) return 0;
    return f_.is_indicator() ? indicator_at_projection<T>(out) : f_.template do_value<T>(out, 0);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    if (on_orthant()) on_orthant()->template prox_jvp<T>(f_, x, v, gamma, out);
    if (const auto* const sparse = std::get_if<SparseSimplex>(&method_))
      sparse->template prox_jvp<T>(x, v, out);
    if (on_box()) on_box()->template prox_jvp<T>(f_, x, v, gamma, out);
    if (on_hyperplane()) on_hyperplane()->template prox_jvp<T>(*this, f_, x, v, gamma, out);
    if (const auto* const ball = std::get_if<OnBall<F>>(&method_))
      ball->template prox_jvp<T>(f_, x, v, gamma, out);
    if (const auto* const affine = std::get_if<OnAffineSet>(&method_))
      affine->template prox<T>(v, gamma.scalar, out, 0);
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    on_box()->template slope<T>(f_, x, side, out);
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    f_.do_curvature(x, out);
  }

 private:
  using Method =
      std::variant<OnBox<F>, OnOrthant<F>, OnHyperplane<F>, SparseSimplex, OnBall<F>, OnAffineSet>;

  [[nodiscard]] const OnOrthant<F>* on_orthant() const {
    return std::get_if<OnOrthant<F>>(&method_);
  }

  [[nodiscard]] Method choose() const {
    if (auto box = box_of(set_); box && OnBox<F>::takes(f_, *box)) return OnBox<F>(std::move(*box));
    if (auto method = OnOrthant<F>::of(f_, set_)) return std::move(*method);
    if (auto method = SparseSimplex::of(f_, set_)) return std::move(*method);
    if (auto method = OnHyperplane<F>::of(f_, set_)) return std::move(*method);
    if (auto method = OnBall<F>::of(f_, set_)) return std::move(*method);
    if (auto method = OnAffineSet::of(f_, set_)) return std::move(*method);
    fail<TypeError>(
        this->name(), "there is no exact prox of ", f_.name(), " on ", set_.name(),
        ". C may be a box, for a convex separable f, MCP, SCAD or NormL0, and with scalar "
        "bounds for TotalVariation1D, FusedLasso or IndIsotonic; IndNonnegative, for a convex "
        "sign-invariant f or IndBallL0; a hyperplane, halfspace or simplex, for a convex "
        "separable f; a simplex, for IndBallL0; an ℓ2 ball, for a norm or a cone; a sphere, for "
        "NormL1, "
        "GroupNormL2 or IndBallL0; or an IndAffine, for "
        "LeastSquaresLoss or QuadraticFunction. IterativeSum takes any convex pair");
  }

  /// A proximal point of f, clipped to the box, is in its domain if any point of the box is.
  void check_domain_meets(const OnBox<F>& method) const {
    if (f_.traits().calls_back || f_.is_smooth()) return;
    Layout layout{this->shape().value_or(this->parameter_shape())};
    if (const Index needed = f_.traits().singled_out; layout.shape.size() < needed) {
      // Only the shape of x will tell which bounds meet the entries that f singles out.
      if (layout.shape.size() > 1) return;
      layout.shape = {needed + 1};
    }
    std::vector<double> values(layout.shape.size());
    const View<double> point(values.data(), layout);
    method.template prox<double>(f_, point, {}, point);
    if (!is_in_domain(point)) {
      fail(this->name(), "the set is empty: the domain of ", f_.name(), " does not meet ",
           set_.name());
    }
  }

  [[nodiscard]] bool is_in_domain(const View<const double>& x) const {
    try {
      return f_.do_value(x, 0) < kInfinity;
    } catch (const NotImplementedError&) {
      // A conjugate may have no value. With a tiny step its prox moves a point of its domain by
      // about that step, and any other point by at least its root.
      std::vector<double> moved(x.size);
      f_.template do_prox<double>(x, {1e-100}, {moved.data(), x});
      return std::ranges::equal(x, moved, [](double a, double b) {
        return abs(a - b) <= kMembership<double> * abs(a) + 1e-70;
      });
    }
  }

  F f_;
  Set set_;
  Method method_;
};

}  // namespace proxbase
