#pragma once

#include "proxbase/smooth/regression_loss.hpp"

namespace proxbase {

/// The least-squares loss, ‖y − Xβ‖² / 2.
///
/// y is a vector, or a matrix with a column for each response, as β then has. X is dense, sparse or
/// a LinearOperator, and is borrowed. `intercept` adds a last coefficient, as for a column of ones.
class LeastSquaresLoss : public RegressionLoss<LeastSquaresLoss> {
 public:
  LeastSquaresLoss(const Parameter& y, const LinearOperator& X, bool intercept = false)
      : LeastSquaresLoss(Regression(kName, losses::Squared(), y, X, {.intercept = intercept}, 2)) {}

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "LeastSquaresLoss";

  explicit LeastSquaresLoss(Regression model) : RegressionLoss(kName, std::move(model)) {}
};

}  // namespace proxbase
