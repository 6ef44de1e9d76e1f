#pragma once

#include "proxbase/linalg/operators/complex_operator.hpp"
#include "proxbase/linalg/operators/conjugate_gradients.hpp"
#include "proxbase/linalg/sparse/sparse_least_squares.hpp"
#include "proxbase/smooth/regression_loss.hpp"

namespace proxbase {

/// The least-squares loss, Σ wᵢ |yᵢ − ηᵢ|² / 2 at η = Xβ + offset.
///
/// y is a vector, or a matrix with a column for each response, as β then has. X is dense, sparse or
/// a LinearOperator, and is borrowed. `intercept` adds a last coefficient, as for a column of ones.
/// If y or X is complex, so is β.
///
/// The first prox copies X, and decomposes a dense one for all steps. A sparse X is factored for
/// the last step. With a LinearOperator the prox iterates, from the last call's result.
class LeastSquaresLoss : public RegressionLoss<LeastSquaresLoss> {
 public:
  LeastSquaresLoss(const ComplexParameter& y, const ComplexOperator& X, bool intercept = false,
                   const Parameter& weights = {}, const Parameter& offset = {})
      : LeastSquaresLoss(Regression(kName, losses::Squared(), y, X, {weights, offset, intercept})) {
    y_ = y;
    kFinite.check(kName, "y", y.imag());
    if (X.is_complex()) {
      X.validate_parts(kName, "X");
      complex_X_ = X;
    }
    if (y.is_complex() || X.is_complex()) declare_complex_data();
  }

  [[nodiscard]] const ComplexParameter& y() const { return y_; }
  [[nodiscard]] ComplexOperator X() const {
    return complex_X_ ? *complex_X_ : ComplexOperator(RegressionLoss::X());
  }

  /// The loss, up to a constant, in the eigenvectors of its Hessian. From then on X is a copy.
  [[nodiscard]] const Diagonalized& diagonalized() const {
    return form_.get([&] { return diagonalize_least_squares(weighted_system()); });
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    write(out, [&](double* point) { solve(factor_of(x), gamma.scalar, point, false); });
  }

  template <class T>
  void do_prox_jvp(View<const T> /*x*/, View<const T> v, Step<T> gamma, View<T> out) const {
    write(out, [&](double* rate) { solve(factor_of(v), gamma.scalar, rate, true); });
  }

  [[nodiscard]] double do_lipschitz() const {
    return complex_X_ ? of_complex_matrix().model().lipschitz() : model().lipschitz();
  }

  [[nodiscard]] AnyFunction do_restrict(Entries kept) const {
    const Layout layout = coefficients();
    kept.layout = &layout;
    return RegressionLoss::do_restrict(kept);
  }

  [[nodiscard]] LeastSquaresLoss do_on_pairs(ToPairs /*convert*/) const {
    LeastSquaresLoss real = complex_X_ ? of_complex_matrix() : of_real_matrix();
    real.declare_reshaped(with_pairs(*shape()));
    real.declared_traits().intercept = intercept();
    return real;
  }

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "LeastSquaresLoss";

  explicit LeastSquaresLoss(Regression regression)
      : RegressionLoss(kName, std::move(regression)), y_(model().y()) {
    Traits& traits = declared_traits();
    traits.proximable = traits.differentiable_prox = true;
    traits.iterative = traits.warm_started = model().X()->is_implicit();
  }

  /// The layout of β as the regression sees it.
  [[nodiscard]] Layout coefficients() const {
    const Index features = model().features();
    return {y_.shape().rank() == 2 ? Shape{features, model().width()} : Shape{features}};
  }

  /// The same loss with no weights and no offset. From then on X is a copy.
  [[nodiscard]] LeastSquaresSystem weighted_system() const {
    model().X().stop_borrowing(name());
    const Index width = model().width();
    LeastSquaresSystem system{*model().X(), intercept(), row_weights(), {}, width};
    for (double& factor : system.row_factors) factor = std::sqrt(factor);
    for (Index e = 0; e < y_.shape().size(); ++e)
      system.y.push_back(system.row_factors[e / width] * target(e));
    return system;
  }

  [[nodiscard]] std::vector<double> row_weights() const {
    return one_for_each(kName, "weights", weights().otherwise(1), y_.shape()[0], "row of X",
                        kNonnegative);
  }

  /// An entry of y less its offset.
  [[nodiscard]] double target(Index e) const {
    const Parameter& offsets = model().offsets();
    return y_.values()[e] - (offsets.is_given() ? offsets.values()[e] : 0);
  }

  /// The pairs of y less the offset, in another shape.
  [[nodiscard]] Parameter target_pairs(const Shape& shape) const {
    std::vector<double> pairs;
    for (Index e = 0; e < y_.shape().size(); ++e)
      pairs.insert(pairs.end(), {target(e), y_.imag().at(e, y_.shape())});
    return {shape, std::move(pairs)};
  }

  /// A real X acts on the two parts as on two responses. Both losses must go on seeing one matrix.
  [[nodiscard]] LeastSquaresLoss of_real_matrix() const {
    if (!RegressionLoss::X().is_implicit()) model().X().stop_borrowing(name());
    return {target_pairs({y_.shape()[0], 2 * model().width()}), RegressionLoss::X(), intercept(),
            weights()};
  }

  [[nodiscard]] LeastSquaresLoss of_complex_matrix() const {
    const LinearOperator X = complex_X_->on_pairs(model().width(), intercept());
    std::vector<double> spread;
    for (const double weight : row_weights())
      spread.insert(spread.end(), 2 * model().width(), weight);
    return {target_pairs({X.rows()}), X, false,
            weights().is_given() ? Parameter(spread) : Parameter()};
  }

  template <class T>
  Factor factor_of(const View<const T>& x) const {
    return {widened(x).data, model().X()->is_single_with<T>()};
  }

  /// The prox, or with `linear_part` its derivative along x.
  PROXBASE_NOINLINE void solve(Factor x, double gamma, double* out, bool linear_part) const {
    if (traits().iterative) return iterate(x.values, gamma, out, linear_part);
    const double pull = linear_part ? 0 : 1;
    if (model().X()->is_sparse()) {
      const auto& equations =
          equations_.get([&] { return NormalEquations::of(weighted_system()); });
      if (sparse_stepper_.prox(equations, x.values, gamma, out, pull)) return;
    }
    stepper_.prox(diagonalized(), x, gamma, out, pull);
  }

  void iterate(const double* x, double gamma, double* out, bool linear_part) const {
    const Layout layout = coefficients();
    const auto hessian = [&](const double* v, double* product) {
      model().hessian_vec({{v, layout}}, {{v, layout}}, product);
    };
    const auto gradient = [&](const double* at, double* slopes) {
      linear_part ? hessian(at, slopes) : void(model().evaluate({{at, layout}}, false, slopes));
    };
    iterations_[linear_part ? 1 : 0].prox(layout.shape.size(), gradient, hessian, x, gamma, out);
  }

  ComplexParameter y_;
  std::optional<ComplexOperator> complex_X_;
  MadeOnce<Diagonalized> form_;
  EigenStepper stepper_;
  MadeOnce<NormalEquations> equations_;
  NormalStepper sparse_stepper_;
  /// The prox and its derivative each start from their own last result.
  std::array<ConjugateGradients, 2> iterations_;
};

}  // namespace proxbase
