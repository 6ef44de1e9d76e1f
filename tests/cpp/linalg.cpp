// Residuals of the products and decompositions, on both sides of each size at which they switch.

#include <gtest/gtest.h>

#include "matrices.hpp"
#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/linalg/dense/svd.hpp"
#include "proxbase/linalg/dense/symmetric_eigen.hpp"

namespace {

using namespace proxbase::linalg;
using namespace matrices;

template <class T>
class Linalg : public testing::Test {};
using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Linalg, Precisions);

template <class T>
void expect_orthonormal(const Matrix<T>& q) {
  expect_close(product(q, q, true), Matrix<T>::Identity(q.cols(), q.cols()).eval());
}

/// Random, of rank 2, graded, with repeated values, and zero.
template <class T>
std::vector<Matrix<T>> hard_matrices(Index m, Index n) {
  Matrix<T> graded = random<T>(m, n);
  for (Index j = 0; j < n; ++j) graded.col(j) *= std::pow(T{0.5}, static_cast<T>(j));
  return {random<T>(m, n),
          product(random<T>(m, 2), random<T>(2, n)),
          graded,
          Matrix<T>::Identity(m, n),
          Matrix<T>::Ones(m, n),
          Matrix<T>::Zero(m, n)};
}

TYPED_TEST(Linalg, Products) {
  using T = TypeParam;
  for (const auto [m, k, n] : std::vector<std::array<Index, 3>>{{1, 1, 1},
                                                                {3, 0, 2},
                                                                {7, 9, 8},
                                                                {150, 37, 13},
                                                                {90, 5, 70},
                                                                {110, 100, 120},
                                                                {400, 400, 1}}) {
    const Matrix<T> a = random<T>(m, k), at = a.transpose();
    const Matrix<T> b = random<T>(k, n), bt = b.transpose();
    const Matrix<T> start = random<T>(m, n), expected = 2 * product(a, b) - start;
    for (const Operand<T>& left : {Operand<T>(view(a)), transposed(view(at))}) {
      for (const Operand<T>& right : {Operand<T>(view(b)), transposed(view(bt))}) {
        Matrix<T> c = start;
        multiply(view(c), left, right, 2, -1);
        expect_close(c, expected);
      }
      Matrix<T> y = start.col(0);
      multiply_vector(y.data(), left, b.data(), 2, -1);
      expect_close(y, Matrix<T>(expected.col(0)));

      Matrix<T> gram = Matrix<T>::Constant(m, m, NAN);
      multiply_by_transpose(view(gram), left);
      expect_close(gram, product(a, at));
      EXPECT_TRUE(gram == gram.transpose());
    }
  }
}

TYPED_TEST(Linalg, SymmetricEigen) {
  using T = TypeParam;
  SymmetricEigen<T> eigen;
  for (const Index n : {0, 1, 2, 3, 10, 17, 60, 150}) {
    for (const Matrix<T>& a : hard_matrices<T>(n, n)) {
      Matrix<T> v(n, n);
      const auto values = eigen.compute(view(a), view(v));
      EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
      expect_orthonormal(v);
      expect_close(composed<T>(v, values, v), Matrix<T>((a + a.transpose()) / 2));
    }
  }
}

TYPED_TEST(Linalg, SVD) {
  using T = TypeParam;
  SVD<T> svd;
  for (const auto [m, n] : std::vector<std::array<Index, 2>>{
           {0, 3}, {1, 1}, {1, 5}, {2, 2}, {9, 6}, {20, 45}, {130, 55}, {140, 135}, {130, 200}}) {
    for (const Matrix<T>& a : hard_matrices<T>(m, n)) {
      Matrix<T> u(m, std::min(m, n)), v(n, std::min(m, n));
      const auto values = svd.compute(view(a));
      svd.write_u(view(u));
      svd.write_v(view(v));
      EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
      EXPECT_TRUE(values.empty() || values.back() >= 0);
      expect_orthonormal(u);
      expect_orthonormal(v);
      expect_close(composed<T>(u, values, v), a);
    }
  }
}

// Divide and conquer deflates more of these as the values come closer to each other or to zero.
TYPED_TEST(Linalg, SVDWithCloseOrSmallValues) {
  using T = TypeParam;
  constexpr Index n = 60;
  Matrix<T> left(n, n), right(n, n), u(n, n), v(n, n);
  SVD<T> svd;
  const Matrix<T> start = random<T>(n, n);
  svd.compute(view(start));
  svd.write_u(view(left));
  svd.write_v(view(right));
  for (int digits = 3; digits <= 16; ++digits) {
    const double gap = std::pow(0.1, digits);
    for (const double base : {0.0, 0.5}) {
      std::vector<T> values(n);
      for (Index j = 0; j < n; ++j)
        values[j] = static_cast<T>(j < 3 ? base + gap * (j + 1) : 0.02 * j);
      const Matrix<T> a = composed<T>(left, values, right);
      const auto found = svd.compute(view(a));
      svd.write_u(view(u));
      svd.write_v(view(v));
      expect_orthonormal(u);
      expect_orthonormal(v);
      expect_close(composed<T>(u, found, v), a);
    }
  }
}

// A bidiagonal matrix passes through the reduction unchanged, so these reach every kind of merge.
TYPED_TEST(Linalg, SVDOfHardBidiagonalMatrices) {
  using T = TypeParam;
  using Row = std::array<double, 2>;
  const std::vector<Row (*)(Index)> kinds{
      [](Index /*i*/) { return Row{1, 1}; },
      [](Index /*i*/) { return Row{0, 1}; },
      [](Index /*i*/) { return Row{1e-8, 1}; },
      [](Index i) { return Row{1, 1e-15 * (i % 7)}; },
      [](Index i) { return Row{1 + 1e-13 * (i % 5), 1e-12}; },
      [](Index i) { return Row{1.0 * (i % 3), 1.0 * (i % 4)}; },
      [](Index i) { return Row{std::pow(0.1, i * i % 31), std::pow(0.1, i * 7 % 19)}; },
      [](Index i) { return Row{1.0 + std::abs(i % 21 - 10), i % 21 == 20 ? 1e-9 : 1}; }};
  SVD<T> svd;
  for (const Index n : {49, 64, 85}) {
    for (const auto row : kinds) {
      Matrix<T> a = Matrix<T>::Zero(n, n), u(n, n), v(n, n);
      for (Index i = 0; i < n; ++i) {
        a(i, i) = static_cast<T>(row(i)[0]);
        if (i + 1 < n) a(i, i + 1) = static_cast<T>(row(i)[1]);
      }
      const auto values = svd.compute(view(a));
      svd.write_u(view(u));
      svd.write_v(view(v));
      EXPECT_TRUE(std::ranges::is_sorted(values, std::greater()));
      expect_orthonormal(u);
      expect_orthonormal(v);
      expect_close(composed<T>(u, values, v), a);
    }
  }
}

TYPED_TEST(Linalg, QR) {
  using T = TypeParam;
  QR<T> qr;
  for (const Index n : {1, 7, 20, 60, 140, 260}) {
    for (const Matrix<T>& a : hard_matrices<T>(n + 9, n)) {
      Matrix<T> q(n + 9, n), r(n, n);
      qr.compute(view(a));
      qr.write_q(view(q));
      qr.write_r(view(r));
      expect_orthonormal(q);
      expect_close(product(q, r), a);
    }
  }
}

TYPED_TEST(Linalg, Cholesky) {
  using T = TypeParam;
  Cholesky<T> cholesky;
  for (const Index n : {0, 1, 7, 60, 110}) {
    const Matrix<T> root = random<T>(4 * n, n);
    Matrix<T> a = product(root, root, true), inverse(n, n), x = random<T>(n, 1);
    ASSERT_TRUE(cholesky.compute(view(a)));
    cholesky.write_inverse(view(inverse));
    expect_close(product(a, inverse), Matrix<T>::Identity(n, n).eval());
    Matrix<T> solved = product(a, x);
    cholesky.solve(solved.data());
    expect_close(solved, x);
    if (n == 0) continue;
    a(n - 1, n - 1) = 0;
    EXPECT_FALSE(cholesky.compute(view(a)));
  }
}

TYPED_TEST(Linalg, CholeskyRefusesAPivotThatOverflowsToNaN) {
  using T = TypeParam;
  const T huge = std::numeric_limits<T>::max() / 2;
  const Matrix<T> a{{T{0x1p-30}, 0, huge}, {0, 1, 0}, {huge, 0, 1}};
  EXPECT_FALSE(Cholesky<T>().compute(view(a)));
}

TEST(Lapack, RefusesSizesPastItsIntegers) {
  if (!lapack::kAvailable || lapack::table().integer_bytes == 8) GTEST_SKIP();
  EXPECT_THROW(SVD<float>().reserve(30'000, 30'000), proxbase::ValueError);
  EXPECT_THROW(SymmetricEigen<float>().reserve(50'000), proxbase::ValueError);
  EXPECT_THROW(lapack::Integer(2'147'483'648), proxbase::ValueError);
}

}  // namespace
