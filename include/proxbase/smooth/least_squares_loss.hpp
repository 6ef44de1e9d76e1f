#pragma once

#include "proxbase/linalg/operators/least_squares.hpp"
#include "proxbase/smooth/regression_loss.hpp"

namespace proxbase {

/// The least-squares loss, ‖y − Xβ‖² / 2.
///
/// y is a vector, or a matrix with a column for each response, as β then has. X is dense, sparse or
/// a LinearOperator, and is borrowed. `intercept` adds a last coefficient, as for a column of ones.
///
/// The first prox, which a LinearOperator does not have, copies X and decomposes it for all steps.
class LeastSquaresLoss : public RegressionLoss<LeastSquaresLoss> {
 public:
  LeastSquaresLoss(const Parameter& y, const LinearOperator& X, bool intercept = false)
      : LeastSquaresLoss(Regression(kName, losses::Squared(), y, X, {.intercept = intercept})) {}

  /// The loss, up to a constant, in the eigenvectors of its Hessian. From then on X is a copy.
  [[nodiscard]] const Diagonalized& diagonalized() const {
    return form_.get([&] {
      model().X().stop_borrowing(name());
      return diagonalize_least_squares(*model().X(), intercept(), y().values(), model().width());
    });
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    write(out, [&](double* point) {
      stepper_.prox(diagonalized(), widened(x).data, gamma.scalar, point);
    });
  }

  template <class T>
  void do_prox_jvp(View<const T> /*x*/, View<const T> v, Step<T> gamma, View<T> out) const {
    write(out, [&](double* rate) {
      stepper_.prox(diagonalized(), widened(v).data, gamma.scalar, rate, 0);
    });
  }

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "LeastSquaresLoss";

  explicit LeastSquaresLoss(Regression regression) : RegressionLoss(kName, std::move(regression)) {
    declared_traits().proximable = declared_traits().differentiable_prox =
        !model().X()->is_implicit();
  }

  MadeOnce<Diagonalized> form_;
  EigenStepper stepper_;
};

}  // namespace proxbase
