// The oracles as C++ callers use them. The mathematics is tested from Python, row by row.

#include <gtest/gtest.h>

#include <vector>

#include "proxbase/calculus/reshape.hpp"
#include "proxbase/calculus/translate.hpp"
#include "proxbase/core/any_function.hpp"
#include "proxbase/core/gradient_mapping.hpp"
#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/norms/norm_l2.hpp"
#include "proxbase/separable.hpp"
#include "proxbase/sets/ind_simplex.hpp"
#include "proxbase/spectral/nuclear_norm.hpp"

namespace {

namespace pb = proxbase;
using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixXd soft(const MatrixXd& x, const MatrixXd& threshold) {
  return x.array().sign() * (x.array().abs() - threshold.array()).max(0.0);
}

TEST(Oracles, TakeVectorsOfEitherPrecisionAndRanges) {
  const pb::NormL1 f(0.5);
  EXPECT_EQ(f.prox(Eigen::Vector3d(3, -0.25, -2)), Eigen::Vector3d(2.5, 0, -1.5));
  EXPECT_EQ(f.prox(Eigen::Vector3f(3, -0.25, -2), 2), Eigen::Vector3f(2, 0, -1));
  EXPECT_EQ(f.prox(std::vector{3.0, -1.0}), (std::vector{2.5, -0.5}));
  EXPECT_EQ(f(2 * VectorXd::Ones(4)), 4);
}

TEST(Oracles, TakeMatricesOfEitherOrderBlocksAndSteps) {
  const MatrixXd x = MatrixXd::Random(5, 7);
  const MatrixXd weights = MatrixXd::Random(5, 7).cwiseAbs();
  const pb::NormL1 f(1, weights);

  Eigen::Matrix<double, 5, 7, Eigen::RowMajor> by_rows;
  f.prox(x, 1.0, by_rows);
  EXPECT_EQ(by_rows, soft(x, weights));
  EXPECT_EQ(pb::NormL1().prox(x, weights), soft(x, weights));

  MatrixXd large = MatrixXd::Constant(9, 9, 7);
  large.block(1, 1, 5, 7) = x;
  f.prox(large.block(1, 1, 5, 7), 1.0, large.block(2, 2, 5, 7));
  EXPECT_EQ(large.block(2, 2, 5, 7), soft(x, weights));
  EXPECT_EQ(large.row(0), Eigen::RowVectorXd::Constant(9, 7));
}

TEST(Oracles, CountFlatIndicesByRows) {
  MatrixXd x{{3, 4}, {0.3, 0.4}};
  const pb::GroupNormL2 rows(1, 2, 1.0);
  EXPECT_TRUE(rows.prox(x).isApprox(MatrixXd{{2.4, 3.2}, {0, 0}}));
  EXPECT_DOUBLE_EQ(rows.kkt_violation(x, 0), 4);
  EXPECT_EQ(pb::NormL1().prox_coordinate(x, 1)[0], 3);
  EXPECT_EQ(x(0, 1), 3);
}

template <class F>
void expect_entries_match_the_array(const F& f) {
  const VectorXd x = VectorXd::LinSpaced(101, -6, 6);
  for (const double gamma : {0.3, 4.0}) {
    const VectorXd z = f.prox(x, gamma);
    double value = 0;
    for (pb::Index i = 0; i < x.size(); ++i) {
      EXPECT_NEAR(f.prox_entry(x[i], i, gamma), z[i], 1e-14) << f.name() << " at " << x[i];
      value += f.value_entry(z[i], i);
    }
    EXPECT_NEAR(value, f(z), 1e-12) << f.name();
  }
}

TEST(Oracles, OneFormulaServesNumbersAndPacks) {
  const VectorXd w = VectorXd::LinSpaced(101, 0, 2);
  std::apply(
      [](const auto&... f) { (expect_entries_match_the_array(f), ...); },
      std::tuple(pb::NormL1(0.5, w), pb::NormL1Nonneg(0.5), pb::ElasticNet(0.5, 1),
                 pb::Berhu(0.5, 1), pb::NegEntropy(), pb::KLDivergence(2.0), pb::NegLog(),
                 pb::CheckLoss(0.3), pb::HingeLoss(-2.0), pb::EpsInsensitiveLoss(0.5), pb::NormL0(),
                 pb::MCP(0.7, 3, w), pb::SCAD(0.7), pb::CappedL1(1, 2), pb::LogPenalty(1, 0.1),
                 pb::NormLq(1, 0.3), pb::IndBox(-1.0, w), pb::IndPattern(w), pb::ZeroFunction(),
                 pb::LinearFunction(w, 2), pb::SqrNormL2(2, w)));
}

TEST(Oracles, RefuseBadInputAndWriteNothing) {
  VectorXd out = VectorXd::Constant(3, 7);
  EXPECT_THROW(pb::NormL1(-1), pb::ValueError);
  EXPECT_THROW(pb::NormL1().prox(VectorXd::Ones(3), 0.0, out), pb::ValueError);
  EXPECT_THROW(pb::NormL1().prox(VectorXd::Ones(2), 1.0, out), pb::ValueError);
  EXPECT_THROW(pb::NormL1().gradient(VectorXd::Ones(3), out), pb::NotImplementedError);
  EXPECT_THROW(pb::NormL1().prox_coordinate(out, 3), pb::IndexError);
  EXPECT_EQ(out, VectorXd::Constant(3, 7));
}

TEST(Oracles, AnyFunctionHoldsEachByValue) {
  std::vector<pb::AnyFunction> functions{pb::NormL1(1, {1, 2}), pb::IndSimplex()};
  const Eigen::Vector2d x(3, 2.5);
  EXPECT_EQ(functions[0].prox(x), Eigen::Vector2d(2, 0.5));
  EXPECT_EQ(functions[0].restrict(std::vector<pb::Index>{1}).as<pb::NormL1>()->weights().scalar(),
            2);
  functions[0] = functions[1];
  EXPECT_EQ(functions[0].prox(x), Eigen::Vector2d(0.75, 0.25));
  EXPECT_EQ(functions[0].as<pb::NormL1>(), nullptr);
  EXPECT_EQ(pb::gradient_mapping(pb::SqrNormL2(), functions[0], x, 1.0), Eigen::Vector2d(2.5, 2));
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
