#pragma once

#include "proxbase/smooth/regression_loss.hpp"

namespace proxbase {

/// The loss Σ wᵢ loss(ηᵢ, yᵢ) of the linear predictor η = Xβ + offset, for any of `losses`.
///
/// X is dense, sparse or a LinearOperator, and is borrowed. The weights, one for each row, are
/// nonnegative. `intercept` adds a last coefficient, as for a column of ones. y may be a matrix
/// with a column for each response, as β then has.
class GLMLoss : public RegressionLoss<GLMLoss> {
 public:
  GLMLoss(const AnyLoss& loss, const Parameter& y, const LinearOperator& X,
          const Parameter& weights = {}, const Parameter& offset = {}, bool intercept = false)
      : GLMLoss(Regression(kName, loss, y, X, {weights, offset, intercept})) {}

  [[nodiscard]] const AnyLoss& loss() const { return model().loss(); }

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "GLMLoss";

  explicit GLMLoss(Regression model) : RegressionLoss(kName, std::move(model)) {}
};

/// The loss of logistic regression, Σ wᵢ (log(1 + exp(ηᵢ)) − yᵢ ηᵢ) at η = Xβ + offset.
///
/// The labels y are 0 and 1, or proportions. The other arguments are those of GLMLoss.
class LogisticLoss : public RegressionLoss<LogisticLoss> {
 public:
  LogisticLoss(const Parameter& y, const LinearOperator& X, const Parameter& weights = {},
               const Parameter& offset = {}, bool intercept = false)
      : LogisticLoss(Regression(kName, losses::Logistic(), y, X, {weights, offset, intercept})) {}

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "LogisticLoss";

  explicit LogisticLoss(Regression model) : RegressionLoss(kName, std::move(model)) {}
};

/// The loss of Poisson regression, Σ wᵢ (exp(ηᵢ) − yᵢ ηᵢ) at η = Xβ + offset.
///
/// Its gradient has no Lipschitz constant, so use a line search. The counts y are nonnegative. The
/// other arguments are those of GLMLoss.
class PoissonLoss : public RegressionLoss<PoissonLoss> {
 public:
  PoissonLoss(const Parameter& y, const LinearOperator& X, const Parameter& weights = {},
              const Parameter& offset = {}, bool intercept = false)
      : PoissonLoss(Regression(kName, losses::Poisson(), y, X, {weights, offset, intercept})) {}

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "PoissonLoss";

  explicit PoissonLoss(Regression model) : RegressionLoss(kName, std::move(model)) {}
};

/// The loss of robust regression, Σ wᵢ h(ηᵢ − yᵢ) at η = Xβ + offset.
///
/// h(r) is r² / 2 up to |r| = delta > 0, and linear beyond. The other arguments are those of
/// GLMLoss.
class HuberLoss : public RegressionLoss<HuberLoss> {
 public:
  HuberLoss(const Parameter& y, const LinearOperator& X, double delta,
            const Parameter& weights = {}, const Parameter& offset = {}, bool intercept = false)
      : HuberLoss(Regression(kName, losses::Huber(kPositive.check(kName, "delta", delta)), y, X,
                             {weights, offset, intercept})) {}

  [[nodiscard]] double delta() const { return model().loss().as<losses::Huber>()->delta(); }

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "HuberLoss";

  explicit HuberLoss(Regression model) : RegressionLoss(kName, std::move(model)) {}
};

}  // namespace proxbase
