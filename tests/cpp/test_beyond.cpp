// Complex arrays, images, flat vectors and derivatives of the prox, through the headers alone.

#include <gtest/gtest.h>

#include <Eigen/SVD>

#include "proxbase/proxbase.hpp"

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

TEST(Images, AnEdgeShrinksByItsLengthOverTheArea) {
  const Eigen::MatrixXd edge{{0, 0, 4, 4}, {0, 0, 4, 4}, {0, 0, 4, 4}};
  const Eigen::MatrixXd expected = 0.5 + 0.75 * edge.array();
  for (const bool isotropic : {false, true})
    EXPECT_TRUE(pb::TotalVariation2D(1, isotropic, 1e-12).prox(edge).isApprox(expected, 1e-5));
}

TEST(Reshape, ShowsAFlatVectorAsAMatrix) {
  const pb::Reshape f(pb::NuclearNorm(), {2, 2});
  EXPECT_TRUE(f.prox(Eigen::Vector4d(3, 0, 0, 0.5)).isApprox(Eigen::Vector4d(2, 0, 0, 0)));
}

TEST(Derivative, AgreesWithDifferences) {
  const pb::Translate f(pb::NormL2(), {0.5, 0, -1});
  const Eigen::Vector3d x(1, -2, 3);
  const Eigen::Vector3d v(0.3, 1, -0.7);
  const double h = 1e-6;
  const Eigen::Vector3d above = x + h * v;
  const Eigen::Vector3d below = x - h * v;
  Eigen::Vector3d exact;
  f.prox_jvp(x, v, 0.8, exact);
  EXPECT_TRUE(exact.isApprox((f.prox(above, 0.8) - f.prox(below, 0.8)) / (2 * h), 1e-8));
}

}  // namespace
