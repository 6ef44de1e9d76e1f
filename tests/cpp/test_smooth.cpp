// The losses and the iterates as C++ callers use them. The mathematics is tested from Python.

#include <gtest/gtest.h>

#include <Eigen/SparseCore>

#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/iterates.hpp"
#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/smooth.hpp"

namespace {

namespace pb = proxbase;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Smooth : testing::Test {
  MatrixXd X = MatrixXd::Random(30, 7);
  VectorXd y = VectorXd::Random(30);
  VectorXd beta = VectorXd::Random(7);

  [[nodiscard]] VectorXd least_squares_gradient() const { return X.transpose() * (X * beta - y); }
};

TEST_F(Smooth, TakesEveryKindOfEigenMatrix) {
  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows = X;
  const Eigen::SparseMatrix<double> sparse = X.sparseView();
  const Eigen::SparseMatrix<double, Eigen::RowMajor> sparse_rows = sparse;
  MatrixXd large = MatrixXd::Zero(40, 9);
  large.block(2, 1, 30, 7) = X;
  const std::vector<pb::LinearOperator> forms{
      X, by_rows, sparse, sparse_rows, large.block(2, 1, 30, 7), MatrixXd(X)};
  for (const pb::LinearOperator& form : forms) {
    EXPECT_TRUE(pb::LeastSquaresLoss(y, form).gradient(beta).isApprox(least_squares_gradient()));
  }
}

TEST_F(Smooth, KeepsWhatWouldNotOutliveIt) {
  // NOLINTNEXTLINE(readability-const-return-type): a constant temporary is the case under test
  const auto constant = [&]() -> const MatrixXd { return X; };
  const auto sparse = [&] { return Eigen::SparseMatrix<double>(X.sparseView()); };
  std::vector<pb::LeastSquaresLoss> losses;
  losses.emplace_back(y, constant());
  losses.emplace_back(y, MatrixXd(X).leftCols(7));
  losses.emplace_back(y, MatrixXd(X.transpose()).transpose());
  losses.emplace_back(y, 2 * X / 2);
  losses.emplace_back(y, sparse().leftCols(7));
  losses.emplace_back(y, sparse().topRows(30));
  for (const auto& f : losses) EXPECT_TRUE(f.gradient(beta).isApprox(least_squares_gradient()));
}

TEST_F(Smooth, BorrowsNamedBlocksAndMaps) {
  Eigen::SparseMatrix<double> sparse = X.sparseView();
  const auto block = X.middleCols(3, 4);
  const auto sparse_block = sparse.middleCols(3, 4);
  const std::vector<pb::LinearOperator> forms{block, sparse_block,
                                              Eigen::Map<const MatrixXd>(&X(0, 3), 30, 4)};
  X *= 2;
  sparse *= 2;
  for (const pb::LinearOperator& form : forms) {
    EXPECT_TRUE(
        pb::LeastSquaresLoss(y, form).gradient(VectorXd::Zero(4)).isApprox(-block.transpose() * y));
  }
}

TEST_F(Smooth, TakesASparseVectorAsAColumn) {
  const Eigen::SparseVector<double> column = X.col(0).sparseView();
  EXPECT_NEAR(pb::LeastSquaresLoss(y, column)(VectorXd::Ones(1)), (X.col(0) - y).squaredNorm() / 2,
              1e-12);
}

TEST_F(Smooth, BorrowsTheMatrixUntilTheFirstProx) {
  const pb::LeastSquaresLoss f(y, X);
  X *= 2;
  const VectorXd expected = least_squares_gradient();
  const VectorXd z = f.prox(beta, 0.5);
  X.setZero();
  EXPECT_TRUE(f.gradient(beta).isApprox(expected));
  EXPECT_TRUE((z + 0.5 * f.gradient(z)).isApprox(beta));
}

TEST_F(Smooth, SolvesQuadraticsAndProjects) {
  const MatrixXd A = X.transpose() * X;
  const VectorXd z = pb::QuadraticFunction(A).prox(beta);
  EXPECT_TRUE((z + A * z).isApprox(beta));
  const MatrixXd theta = MatrixXd::Random(7, 7);
  EXPECT_TRUE(pb::KronQuadratic(A, A).gradient(theta).isApprox(A * theta * A));
  EXPECT_TRUE(
      (X.topRows(3) * pb::IndAffine(X.topRows(3), y.head(3)).prox(beta)).isApprox(y.head(3)));
}

/// log cosh(η − y)
struct LogCosh {
  template <pb::Real V>
  V operator()(V eta, V y) const {
    return pb::log(0.5 * (pb::exp(eta - y) + pb::exp(y - eta)));
  }
  template <pb::Real V>
  V deriv(V eta, V y) const {
    return 1 - 2 / (pb::exp(2 * (eta - y)) + 1);
  }
  template <pb::Real V>
  V deriv2(V eta, V y) const {
    return 1 - deriv(eta, y) * deriv(eta, y);
  }
  [[nodiscard]] static double curvature() { return 1; }
};

TEST_F(Smooth, TakesALossOfYourOwn) {
  const pb::GLMLoss f(LogCosh(), y, X);
  const Eigen::ArrayXd residual = X * beta - y;
  EXPECT_NEAR(f(beta), residual.cosh().log().sum(), 1e-12);
  EXPECT_TRUE(f.gradient(beta).isApprox(X.transpose() * residual.tanh().matrix()));
}

TEST(ScalarLosses, TakeNumbers) {
  EXPECT_NEAR(pb::losses::Logistic()(40.0, 1), 4.248e-18, 1e-21);
  EXPECT_EQ(pb::losses::Huber(1).value_and_deriv(3.0, 0), std::pair(2.5, 1.0));
  EXPECT_EQ(pb::losses::Smoothed(pb::NormL1(), 1).value_and_deriv(3.0, 0), std::pair(2.5, 1.0));
  EXPECT_EQ(pb::losses::ConvolutionCheck(0.25, 1).deriv(0.0F, 0), 0.25F);
}

TEST_F(Smooth, CoordinateDescentOnAnIterateReachesAStationaryPoint) {
  const pb::LeastSquaresLoss loss(y, X);
  const pb::NormL1 penalty(1);
  VectorXd bounds(7);
  loss.coordinate_lipschitz(bounds);
  pb::SparseIterate x(7);
  for (pb::Index step = 0; step < 2000; ++step) {
    const pb::Index k = step % 7;
    std::array<double, 1> slope{};
    loss.gradient_entries(x, {&k, 1}, slope);
    x[k] = penalty.prox_entry(x[k] - slope[0] / bounds[k], k, 1 / bounds[k]);
  }
  x.write_dense(beta.data());
  EXPECT_LT((beta - penalty.prox(beta - least_squares_gradient())).norm(), 1e-12);
  VectorXd product(30);
  pb::matvec(X, x, product);
  EXPECT_TRUE(product.isApprox(X * beta));
}

TEST(Iterates, ReadAndWriteLikeArrays) {
  pb::SymmetricSparseIterate<float> x(3);
  x(0, 2) = 3;
  x[6] += 1;
  const auto z = pb::NormL1().prox(x);
  EXPECT_EQ(z(2, 0), 3);
  EXPECT_EQ(z[2], 3);
  EXPECT_EQ(pb::NormL1()(x), 8);
  EXPECT_EQ(z.active_coordinates()[0], 6);
  EXPECT_THROW(pb::SymmetricSparseIterate<>(MatrixXd{{1, 2}, {3, 4}}), pb::ValueError);
}

TEST(Iterates, ShareTheGroupsOfAPenalty) {
  const pb::GroupNormL2 f(1, {{3, 0}, {1, 2}}, 1.0);
  pb::AtomIterate<> x(Eigen::Vector4d(8, 0, 0, 6), f);
  EXPECT_EQ(x.nactive(), 1);
  EXPECT_EQ(x.atom(0)[0], 6);
  EXPECT_DOUBLE_EQ(f.prox_coordinate(x, 0, 5)[1], 4);
  EXPECT_DOUBLE_EQ(f(x), 5);
}

}  // namespace
