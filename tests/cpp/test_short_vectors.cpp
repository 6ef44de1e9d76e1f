// A caller who knows a function's type has a route of its own on short vectors. It must give what
// the kernels give, which an AnyFunction calls.

#include <gtest/gtest.h>

#include "proxbase/calculus/scaled.hpp"
#include "proxbase/calculus/tilt.hpp"
#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/groups/sparse_group_norm_l2.hpp"
#include "proxbase/separable/hinge_loss.hpp"
#include "proxbase/separable/ind_box.hpp"
#include "proxbase/separable/linear_function.hpp"
#include "proxbase/separable/sqr_norm_l2.hpp"
#include "proxbase/sets/ind_simplex.hpp"

namespace {

namespace pb = proxbase;
using Eigen::Index;
using Eigen::VectorXd;

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

template <class T, class F>
void expect_the_kernels(const F& f, const Eigen::VectorX<T>& x) {
  const pb::AnyFunction erased = f;
  const auto expect_same = [&](const Eigen::VectorX<T>& a, const Eigen::VectorX<T>& b) {
    EXPECT_TRUE(std::ranges::equal(a, b, same)) << f.name() << " of " << x.size();
  };
  EXPECT_TRUE(same(f(x), erased(x))) << f.name() << " of " << x.size();
  Eigen::VectorX<T> z = x;
  f.prox(z, 0.7, z);
  expect_same(z, erased.prox(x, 0.7));
  if (f.is_smooth()) expect_same(f.gradient(x), erased.gradient(x));
}

TEST(ShortVectors, GiveTheBitsOfTheKernels) {
  for (Index n = 1; n <= pb::kShortVector + 1; ++n) {
    VectorXd weights = VectorXd::LinSpaced(n, 0.5, 1.5);
    const auto check = [n](const auto& f) {
      VectorXd x = 2 * VectorXd::Random(n);
      for (const double last : {x(n - 1), 0.0, pb::kInfinity, pb::kNaN}) {
        x(n - 1) = last;
        expect_the_kernels<double>(f, x);
        expect_the_kernels<float>(f, x.cast<float>());
      }
    };
    check(pb::NormL1(0.5));
    check(pb::IndBox(-1.5, 1.9));
    check(pb::SqrNormL2(0.5, 1.0));
    check(pb::LinearFunction(weights, 2));
    check(pb::HingeLoss(weights));
    check(pb::Scaled(pb::NormL1(), 0.5));
    check(pb::Tilt(pb::NormL1(), weights));
    check(pb::GroupNormL2(0.5, n));
    check(pb::GroupNormL2(0.5, 1));
    check(pb::SparseGroupNormL2(0.2, 0.5, n));
    weights(n - 1) = pb::kInfinity;
    check(pb::NormL1(0.5, weights));
  }
}

TEST(ShortVectors, AreStillChecked) {
  VectorXd x = VectorXd::Ones(4);
  EXPECT_ANY_THROW(pb::NormL1(1, VectorXd::LinSpaced(3, 1, 2)).prox(x, 1.0, x));
  EXPECT_ANY_THROW(pb::GroupNormL2(1, 3)(x));
  EXPECT_ANY_THROW(pb::NormL1().prox(x, -1.0, x));
  EXPECT_EQ(x, VectorXd::Ones(4));
}

/// The lanes are shuffled otherwise on each instruction set and compiler.
template <class T>
void expect_each_column_alone(const pb::AnyFunction& f, Index length) {
  using Matrix = Eigen::MatrixX<T>;
  const Matrix x = Matrix::Random(length, 37);
  const Matrix rows = x.transpose();
  Matrix along = x;
  Matrix across = rows;
  ASSERT_TRUE(f.do_on_fibers<T>({pb::Oracle::Prox, {x.data(), along.data(), 37, length}, 0.7}));
  ASSERT_TRUE(
      f.do_on_fibers<T>({pb::Oracle::Prox, {rows.data(), across.data(), 37, length, 37}, 0.7}));
  EXPECT_EQ(along, across.transpose());
  for (Index j = 0; j < x.cols(); ++j) {
    const Eigen::VectorX<T> alone = f.prox(x.col(j), 0.7);
    EXPECT_LE((along.col(j) - alone).cwiseAbs().maxCoeff(), 32 * pb::kEpsilon<T>) << length;
  }
}

TEST(ShortVectors, InLanesGiveWhatEachGivesAlone) {
  for (Index length = 1; length <= pb::kLongestInLanes; ++length) {
    for (const pb::AnyFunction& f :
         {pb::AnyFunction(pb::IndSimplex()), pb::AnyFunction(pb::GroupNormL2(0.3, length))}) {
      expect_each_column_alone<double>(f, length);
      expect_each_column_alone<float>(f, length);
    }
  }
}

}  // namespace
