#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/smooth/coupled_regression.hpp"
#include "proxbase/smooth/regression_loss.hpp"

namespace proxbase {
namespace detail {

/// ‖η − y‖₂. Its memo is the gradient u, and then the inverse of the norm.
class ResidualNorm final : public CoupledLoss {
 public:
  explicit ResidualNorm(const Parameter& y)
      : CoupledLoss({.shape = y.shape(),
                     .memo_size = y.shape().size() + 1,
                     .weights = std::vector<double>(y.shape().size(), 1),
                     .curvature = kInfinity,
                     .entry_curvature = kInfinity,
                     .is_shift_invariant = false}),
        y_(y) {}

  [[nodiscard]] const Parameter& y() const { return y_; }

  double evaluate(double* eta, double* memo) const override {
    auto residual = Eigen::VectorXd::Map(eta, rows());
    residual -= Eigen::VectorXd::Map(y_.values().data(), rows());
    const Layout layout{{rows()}};
    const double norm = norm_l2<double>(View<const double>(eta, layout));
    if (norm != 0) residual /= norm;
    std::copy_n(eta, rows(), memo);
    memo[rows()] = norm != 0 ? 1 / norm : 0;
    return norm;
  }

  /// The Hessian is (I − u uᵀ) over the norm.
  void multiply(double* memo, double* v) const override {
    const auto u = Eigen::VectorXd::Map(memo, rows());
    auto along = Eigen::VectorXd::Map(v, rows());
    along = (along - linalg::dot(rows(), memo, v) * u) * memo[rows()];
  }

  void majorize(const double* memo, double* diagonal) const override {
    std::fill_n(diagonal, rows(), memo[rows()]);
  }

 private:
  Parameter y_;
};

}  // namespace detail

/// The loss of the square-root lasso, ‖y − Xβ‖₂, whose best level does not depend on the noise.
///
/// It is smooth except where Xβ = y, and there its gradient is taken to be zero. So it has no
/// Lipschitz constant. X and `intercept` are as for GLMLoss.
class SqrtLeastSquaresLoss : public RegressionLoss<SqrtLeastSquaresLoss, CoupledRegression> {
 public:
  SqrtLeastSquaresLoss(const Parameter& y, const LinearOperator& X, bool intercept = false)
      : SqrtLeastSquaresLoss(CoupledRegression(
            kName, std::make_shared<detail::ResidualNorm>(checked_responses(kName, "y", y, X)), X,
            intercept)) {}

  [[nodiscard]] const Parameter& y() const { return model().loss_as<detail::ResidualNorm>().y(); }

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "SqrtLeastSquaresLoss";

  explicit SqrtLeastSquaresLoss(CoupledRegression model)
      : RegressionLoss(kName, std::move(model)) {}
};

}  // namespace proxbase
