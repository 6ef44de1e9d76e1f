// Complex Eigen arrays keep their phases and their singular vectors.

#include <gtest/gtest.h>

#include <Eigen/SVD>

#include "proxbase/calculus/translate.hpp"
#include "proxbase/complex.hpp"
#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/sets/ind_simplex.hpp"
#include "proxbase/smooth/least_squares_loss.hpp"
#include "proxbase/spectral/nuclear_norm.hpp"

namespace {

namespace pb = proxbase;
using namespace std::complex_literals;

TEST(Complex, KeepsPhases) {
  const Eigen::Vector2cd x(3.0 + 4i, 0.5i);
  EXPECT_DOUBLE_EQ(pb::NormL1()(x), 5.5);
  EXPECT_TRUE(pb::NormL1().prox(x).isApprox(Eigen::Vector2cd(2.4 + 3.2i, 0)));
  EXPECT_THROW((void)pb::IndSimplex().prox(x), pb::TypeError);
}

TEST(Complex, KeepsSingularVectors) {
  const Eigen::MatrixXcd x{{1.0 + 2i, -1i}, {0.5, 2.0 - 1i}, {3i, 1.0}};
  const Eigen::JacobiSVD<Eigen::MatrixXcd> svd(x, Eigen::ComputeThinU | Eigen::ComputeThinV);
  const Eigen::VectorXd shrunk = (svd.singularValues().array() - 1).max(0.0);
  EXPECT_TRUE(pb::NuclearNorm().prox(x).isApprox(svd.matrixU() * shrunk.asDiagonal() *
                                                 svd.matrixV().adjoint()));
}

TEST(Complex, TakesComplexData) {
  const Eigen::MatrixXcd X{{1.0 + 2i, -1i}, {0.5, 2.0 - 1i}, {3i, 1.0}};
  const Eigen::Vector3cd y(1, 1i, 2);
  const Eigen::Vector2cd x(3.0 + 4i, 0.5i);
  const Eigen::SparseMatrix<std::complex<double>> sparse = X.sparseView();
  for (const auto& loss : {pb::LeastSquaresLoss(y, X), pb::LeastSquaresLoss(y, sparse)}) {
    const Eigen::Vector2cd z = loss.prox(x);
    EXPECT_TRUE((X.adjoint() * (X * z - y)).isApprox(x - z));
    EXPECT_THROW(loss(Eigen::Vector2d(1, 2)), pb::TypeError);
  }
  EXPECT_DOUBLE_EQ(pb::Translate(pb::NormL1(), 4i)(x), 6.5);
}

}  // namespace
