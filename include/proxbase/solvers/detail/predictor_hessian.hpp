#pragma once

#include "proxbase/smooth/coupled_regression.hpp"
#include "proxbase/solvers/detail/term.hpp"

namespace proxbase::solvers {

/// A row for each row of X, or for each column, and a column for each response.
using Matrix = Eigen::MatrixXd;

/// The Hessian of a loss in its predictor η, at one point.
class PredictorHessian {
 public:
  PredictorHessian() = default;
  explicit PredictorHessian(Matrix diagonal) : diagonal_(std::move(diagonal)) {}

  /// That of `factor` times a coupled loss.
  PredictorHessian(std::shared_ptr<const CoupledLoss> loss, double factor, Matrix eta)
      : diagonal_(std::move(eta)),
        loss_(std::move(loss)),
        factor_(factor),
        memo_(loss_->profile().memo_size) {
    loss_->evaluate(diagonal_.data(), memo_.data());
    loss_->majorize(memo_.data(), diagonal_.data());
    diagonal_ *= factor;
  }

  /// A diagonal matrix that is at least the Hessian, and equals it unless the loss is coupled. It
  /// has the shape of η, or one column if all are alike.
  [[nodiscard]] const Matrix& diagonal() const { return diagonal_; }

  /// Adds a curvature for each row.
  void damp(Vector damping) {
    diagonal_.colwise() += damping;
    damping_ = std::move(damping);
  }

  void multiply(const Matrix& v, Matrix& out) {
    if (!loss_) return void(out = diagonal_.cwiseProduct(v));
    out = v;
    loss_->multiply(memo_.data(), out.data());
    out = factor_ * out + damping_.asDiagonal() * v;
  }

 private:
  Matrix diagonal_;
  std::shared_ptr<const CoupledLoss> loss_;
  double factor_ = 1;
  Vector memo_;
  Vector damping_;
};

}  // namespace proxbase::solvers
