#pragma once

#include <Eigen/Cholesky>

#include "proxbase/solvers/detail/linear_model.hpp"

namespace proxbase::solvers {

/// The last few whole gradients Xᵀθ, from which a new one is estimated without reading X.
///
/// Along a path θ stays close to the span of its predecessors. If e is what lies outside it, entry
/// j of the estimate is off by at most ‖e‖ times the norm of column j.
class GradientMemory {
 public:
  static constexpr int kDepth = 4;

  /// The norms of the columns are under `weights`, and so that of e is under their inverses.
  explicit GradientMemory(const Vector& weights)
      : inverse_weights_((weights.array() > 0).select(weights.cwiseInverse(), 0)) {}

  [[nodiscard]] bool is_empty() const { return count_ == 0; }

  void remember(const Vector& theta, const Vector& gradient) {
    if (is_empty()) {
      thetas_.setZero(theta.size(), kDepth);
      gradients_.setZero(gradient.size(), kDepth);
    }
    const Index slot = count_++ % kDepth;
    thetas_.col(slot) = theta;
    gradients_.col(slot) = gradient;
    gram_.col(slot) = products(theta);
    gram_.row(slot) = gram_.col(slot).transpose().eval();
  }

  /// Writes the estimate, and returns ‖e‖ with an allowance for rounding.
  double estimate(const Vector& theta, Vector& gradient) {
    Small damped = gram_;
    damped.diagonal() = 1e-12 * gram_.diagonal().array() + gram_.diagonal().array() + 1e-300;
    const Factors factors = damped.llt().solve(products(theta));
    gradient.noalias() = gradients_.lazyProduct(factors);
    const double error = (theta - thetas_.lazyProduct(factors)).cwiseAbs2().dot(inverse_weights_);
    return std::sqrt(error) + 1e-12 * factors.cwiseAbs().dot(gram_.diagonal().cwiseSqrt());
  }

 private:
  using Small = Eigen::Matrix<double, kDepth, kDepth>;
  using Factors = Eigen::Vector<double, kDepth>;
  using Vectors = Eigen::Matrix<double, Eigen::Dynamic, kDepth>;

  [[nodiscard]] Factors products(const Vector& theta) const {
    return thetas_.transpose().lazyProduct(theta.cwiseProduct(inverse_weights_).eval());
  }

  Vector inverse_weights_;
  Index count_ = 0;
  Vectors thetas_;
  Vectors gradients_;
  Small gram_ = Small::Zero();
};

}  // namespace proxbase::solvers
