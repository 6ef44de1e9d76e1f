// Empty outputs, expressions, and vectors that meet a square matrix.

#include <gtest/gtest.h>

#include <vector>

#include "proxbase/calculus/scaled.hpp"
#include "proxbase/calculus/translate.hpp"
#include "proxbase/core/gradient_mapping.hpp"
#include "proxbase/iterates.hpp"
#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/smooth/least_squares_loss.hpp"

namespace {

namespace pb = proxbase;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::Vector3d;
using Eigen::VectorXd;

/// What `write` leaves in an Out that starts empty.
template <class Out = VectorXd>
Out written(const auto& write) {
  Out out;
  write(out);
  return out;
}

TEST(Arguments, AnEmptyOutIsResized) {
  const pb::NormL1 f;
  const Vector2d x(3, -2);
  const Vector2d shrunk(2, -1);
  EXPECT_EQ(written([&](auto& out) { f.prox(x, 1.0, out); }), shrunk);
  EXPECT_EQ(written<Eigen::RowVectorXd>([&](auto& out) { f.prox(x, 1.0, out); }),
            shrunk.transpose());
  EXPECT_EQ(written<std::vector<double>>([&](auto& out) { f.prox(x, 1.0, out); }),
            (std::vector{2.0, -1.0}));
  EXPECT_EQ(written<MatrixXd>([&](auto& out) { f.prox(3 * MatrixXd::Ones(2, 3), 1.0, out); }),
            MatrixXd::Constant(2, 3, 2));
  EXPECT_EQ(written([&](auto& out) { f.kkt_violation(x, out); }), Vector2d(2, 1));
  EXPECT_EQ(written([&](auto& out) { f.prox_jvp(x, x, 1.0, out); }), x);

  const MatrixXd X{{1, 0}, {0, 2}, {1, 1}};
  const pb::LeastSquaresLoss loss(Vector3d::Zero(), X);
  const Vector2d gradient = X.transpose() * X * x;
  EXPECT_EQ(written([&](auto& out) { loss.gradient(x, out); }), gradient);
  EXPECT_EQ(written([&](auto& out) { loss.hessian_vec(x, x, out); }), gradient);
  EXPECT_EQ(written([&](auto& out) { loss.predictor(x, out); }), X * x);
  EXPECT_EQ(written([&](auto& out) { loss.coordinate_lipschitz(out); }), Vector2d(2, 5));
  EXPECT_EQ(written([&](auto& out) { pb::matvec(X, x, out); }), X * x);
  EXPECT_EQ(written([&](auto& out) { pb::gradient_mapping(loss, f, x, 1.0, out); }),
            x - f.prox(x - gradient));
}

TEST(Arguments, AnOutThatCannotTakeTheShapeIsRefused) {
  VectorXd vector;
  Eigen::MatrixX2d two_columns;
  EXPECT_THROW(pb::NormL1().prox(MatrixXd::Ones(2, 3), 1.0, vector), pb::ValueError);
  EXPECT_THROW(pb::NormL1().prox(MatrixXd::Ones(2, 3), 1.0, two_columns), pb::ValueError);
  EXPECT_EQ(vector.size() + two_columns.size(), 0);
}

TEST(Arguments, AnExpressionIsEvaluatedAndKept) {
  MatrixXd X{{2, 0}, {0, 4}};
  const pb::LeastSquaresLoss of_temporary(Vector2d::Zero(), X / 2);
  const auto half = X / 2;
  const pb::LeastSquaresLoss of_named(Vector2d::Zero(), half);
  X.setZero();
  EXPECT_EQ(of_temporary.gradient(Vector2d(1, 1)), Vector2d(1, 4));
  EXPECT_EQ(of_named.gradient(Vector2d(1, 1)), Vector2d(1, 4));
}

TEST(Arguments, AColumnVectorOnASquareMatrixIsRefused) {
  const Vector2d w(1, 2);
  const MatrixXd x = MatrixXd::Constant(2, 2, 5);
  EXPECT_THROW((void)pb::NormL1(1, w).prox(x), pb::ValueError);
  EXPECT_THROW((void)pb::NormL1().prox(x, w), pb::ValueError);
  EXPECT_THROW((2 * pb::NormL1(1, w))(x), pb::ValueError);
  EXPECT_THROW((2 * pb::Translate(pb::NormL1(), w))(x), pb::ValueError);

  EXPECT_EQ(pb::NormL1(1, w.transpose()).prox(x), (MatrixXd{{4, 3}, {4, 3}}));
  EXPECT_EQ(pb::NormL1(1, MatrixXd(w)).prox(x), (MatrixXd{{4, 4}, {3, 3}}));
  EXPECT_EQ(pb::NormL1(1, w).prox(x.topRows(1)), (MatrixXd{{4, 3}}));
}

}  // namespace
