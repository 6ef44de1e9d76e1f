// Complex Eigen arrays keep their phases and their singular vectors.

#include <gtest/gtest.h>

#include <Eigen/SVD>

#include "proxbase/complex.hpp"
#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/sets/ind_simplex.hpp"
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

}  // namespace
