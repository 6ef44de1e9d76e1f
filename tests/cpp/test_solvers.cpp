#include <gtest/gtest.h>

#include "proxbase/solvers.hpp"

namespace {

using namespace proxbase;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Data {
  MatrixXd X;
  VectorXd y;
};

Data data(Index n, Index p) {
  const MatrixXd X = solvers::scrambled(n * p).reshaped(n, p).array() + 0.3;
  return {X, X.leftCols(3).rowwise().sum() + solvers::scrambled(n * (p + 1)).tail(n)};
}

/// How far x is from the optimality conditions of a lasso with an intercept, given its residual.
double lasso_error(const MatrixXd& X, const VectorXd& residual, const VectorXd& x, double lam) {
  const Eigen::ArrayXd g = X.transpose() * residual;
  const Eigen::ArrayXd beta = x.head(X.cols());
  const double worst = (beta == 0).select(g.abs() - lam, (g + lam * beta.sign()).abs()).maxCoeff();
  return std::max(worst, std::abs(residual.sum()));
}

VectorXd predictor(const MatrixXd& X, const VectorXd& x) {
  return (X * x.head(X.cols())).array() + x[X.cols()];
}

TEST(Solvers, EachMethodSolvesTheLasso) {
  for (const auto& [X, y] : {data(40, 8), data(15, 420)}) {
    for (const Method method :
         {Method::Coordinate, Method::Gradient, Method::Admm, Method::PrimalDual}) {
      const auto fit =
          minimize({.method = method, .tol = 1e-8}, 2 * LeastSquaresLoss(y, X, true), NormL1(2));
      EXPECT_TRUE(fit.success) << fit.message;
      EXPECT_LT(lasso_error(X, predictor(X, fit.x) - y, fit.x, 1), 1e-5);
    }
  }
}

TEST(Solvers, StaticSumsAndCompositionsAreTakenApart) {
  const auto [X, y] = data(40, 8);
  const MatrixXd identity = MatrixXd::Identity(8, 8);
  const auto direct = minimize(LeastSquaresLoss(y, X) + NormL1(1));
  const auto composed = minimize(LeastSquaresLoss(y, X), Precompose(NormL1(1), identity));
  EXPECT_EQ(direct.method, Method::Coordinate);
  EXPECT_EQ(composed.method, Method::PrimalDual);
  EXPECT_NEAR(composed.fun, direct.fun, 1e-4 * direct.fun);
  EXPECT_EQ(direct.matrix().rows(), 8);
}

TEST(Solvers, ALogisticPathOnSinglePrecisionData) {
  const auto [X, y] = data(120, 300);
  const Eigen::MatrixXf single = X.cast<float>();
  const MatrixXd rounded = single.cast<double>();
  const VectorXd labels = (y.array() > 1).cast<double>();
  const auto path =
      minimize_path(LogisticLoss(labels, single, {}, {}, true),
                    [](double lam) { return NormL1(lam); }, {.count = 10, .ratio = 0.05});
  EXPECT_TRUE(path.success.all());
  for (Index k = 0; k < 10; ++k) {
    const VectorXd x = path.x.row(k);
    const VectorXd chances = 1 / (1 + (-predictor(rounded, x)).array().exp());
    EXPECT_LT(lasso_error(rounded, chances - labels, x, path.levels[k]), 1e-4);
  }
}

TEST(Solvers, CoupledLossesMeetTheOptimalityConditions) {
  const auto [X, y] = data(60, 90);
  const VectorXd labels = (y.array() > 0.5).cast<double>() + (y.array() > 1.5).cast<double>();
  const VectorXd events = (solvers::scrambled(60).array() < 0.5).cast<double>();
  for (const AnyFunction& loss : std::vector<AnyFunction>{
           MultinomialLoss(labels, X), CoxLoss(VectorXd((-4 * y).array().round()), events, X),
           solvers::erased(4 * SqrtLeastSquaresLoss(y, X))}) {
    const auto fit = minimize(loss, NormL1(4));
    const MatrixXd x = fit.matrix();
    const Shape shape = *loss.shape();
    VectorXd g(fit.x.size());
    loss.gradient(Strided<const double>::contiguous(fit.x.data(), {shape}),
                  Strided<double>::contiguous(g.data(), {shape}));
    EXPECT_TRUE(fit.success && !x.isZero()) << loss.name();
    EXPECT_LT((fit.x.array() == 0)
                  .select(g.array().abs() - 4, (g.array() + 4 * fit.x.array().sign()).abs())
                  .maxCoeff(),
              1e-4);
  }
}

TEST(Solvers, CoordinateDescentOnGroupsReachesTheFit) {
  const auto [X, y] = data(40, 8);
  const LeastSquaresLoss loss(y, X, true);
  const SparseGroupNormL2 penalty(0.5, 1, {{0, 5}, {2, 3, 7}, {6}});
  CoordinateDescent descent(loss, penalty);
  descent.sweep({}, 300);
  EXPECT_LT(descent.violations().maxCoeff(), 1e-8);
  EXPECT_LT((descent.x() - minimize(loss, penalty).x).norm(), 1e-6);
}

TEST(Solvers, AComplexLassoShrinksTheMagnitudes) {
  const Eigen::Vector2cd y(std::complex(3.0, 4.0), std::complex(0.0, 0.5));
  const auto fit = minimize(LeastSquaresLoss(y, Eigen::Matrix2d::Identity()), NormL1());
  EXPECT_TRUE(fit.complex().isApprox(Eigen::Vector2cd(0.8 * y[0], 0), 1e-6));
}

}  // namespace
