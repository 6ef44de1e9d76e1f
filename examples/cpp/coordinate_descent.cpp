// Sparse regression by coordinate descent on a working set, with a penalty of our own.

#include <cstdlib>
#include <iostream>
#include <proxbase/iterates.hpp>
#include <proxbase/separable/separable.hpp>
#include <proxbase/testing/laws.hpp>

namespace {

namespace pb = proxbase;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A lasso that charges one price for positive coefficients and another for negative ones.
struct SkewedLasso {
  double positive;
  double negative;

  template <pb::Real V>
  [[nodiscard]] V value(V x) const {
    return pb::max(positive * x, -negative * x);
  }

  template <pb::Real V>
  [[nodiscard]] V prox(V x, V gamma) const {
    return x - pb::clamp(x, -negative * gamma, positive * gamma);
  }

  /// The derivatives from the left and from the right, which give `kkt_violation`.
  template <pb::Real V>
  [[nodiscard]] pb::Interval<V> slopes(V x) const {
    return {pb::select(x > 0, V(positive), -negative), pb::select(x < 0, V(-negative), positive)};
  }
};

constexpr double kTolerance = 1e-11;

/// Minimizes ‖y − Xβ‖² / 2 + penalty(β).
template <class Penalty>
pb::SparseIterate<> solve(const MatrixXd& X, const VectorXd& y, const Penalty& penalty) {
  pb::SparseIterate beta(X.cols());
  const VectorXd steps = X.colwise().squaredNorm().cwiseInverse();
  VectorXd residual = y;
  VectorXd violation(X.cols());
  while (true) {
    // The zero coordinate that most wants to move joins the working set.
    penalty.kkt_violation(-X.transpose() * residual, violation);
    for (const pb::Index k : beta.active_coordinates()) violation[k] = 0;
    pb::Index entering = 0;
    if (violation.maxCoeff(&entering) < kTolerance) return beta;
    beta.activate(entering);

    double largest_change = 0;
    do {
      largest_change = 0;
      for (const pb::Index k : beta.active_coordinates()) {
        const double before = beta[k];
        beta[k] += steps[k] * X.col(k).dot(residual);
        penalty.prox_coordinate(beta, k, steps[k]);
        const double change = beta[k] - before;
        residual -= change * X.col(k);
        largest_change = std::max(largest_change, std::abs(change));
      }
    } while (largest_change > kTolerance);
    beta.drop_zeros();
  }
}

}  // namespace

int main() {
  const MatrixXd X = MatrixXd::Random(100, 1000);
  const VectorXd y = 3 * X.col(5) - 2 * X.col(50) + X.col(500) + 0.1 * VectorXd::Random(100);
  const pb::SeparableFunction penalty(SkewedLasso{.positive = 2, .negative = 6},
                                      {.convex = true, .preserves_zeros = true});

  const auto violated = pb::violated_laws(penalty, {20});
  for (const auto& law : violated) std::cout << "The penalty breaks a law: " << law << '\n';

  const pb::SparseIterate beta = solve(X, y, penalty);
  VectorXd dense = VectorXd::Zero(X.cols());
  for (const pb::Index k : beta.active_coordinates()) {
    std::cout << "beta[" << k << "] = " << beta[k] << '\n';
    dense[k] = beta[k];
  }

  // A minimizer is a fixed point of the proximal gradient step.
  const VectorXd stepped = dense - X.transpose() * (X * dense - y);
  const double distance = (penalty.prox(stepped) - dense).norm();
  std::cout << "distance from a fixed point: " << distance << '\n';
  return violated.empty() && distance < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
