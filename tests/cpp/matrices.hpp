#pragma once

// Matrices for tests, with products by their definition.

#include <gtest/gtest.h>

#include <random>

#include "proxbase/linalg/dense/matrix_view.hpp"

namespace matrices {

using proxbase::Index;

template <class T>
using Matrix = Eigen::MatrixX<T>;

template <class Plain>
auto view(Plain& a) {
  return proxbase::linalg::MatrixView<std::remove_pointer_t<decltype(a.data())>>{a.data(), a.rows(),
                                                                                 a.cols()};
}

template <class T>
Matrix<T> random(Index rows, Index cols) {
  std::mt19937_64 engine(rows * 1000 + cols);
  std::normal_distribution<T> normal;
  Matrix<T> a(rows, cols);
  std::generate_n(a.data(), a.size(), [&] { return normal(engine); });
  return a;
}

/// a b, or aᵀ b.
template <class T>
Matrix<T> product(const Matrix<T>& a, const Matrix<T>& b, bool transpose = false) {
  const proxbase::linalg::Operand<T> left(view(a), transpose);
  Matrix<T> c(left.rows(), b.cols());
  for (Index j = 0; j < c.cols(); ++j) {
    for (Index i = 0; i < c.rows(); ++i) {
      double sum = 0;
      for (Index k = 0; k < b.rows(); ++k) sum += static_cast<double>(left(i, k)) * b(k, j);
      c(i, j) = static_cast<T>(sum);
    }
  }
  return c;
}

/// u diag(values) vᵀ
template <class T>
Matrix<T> composed(Matrix<T> u, std::span<const T> values, const Matrix<T>& v) {
  for (Index j = 0; j < u.cols(); ++j) u.col(j) *= values[j];
  return product<T>(u, v.transpose());
}

/// Equal in the Frobenius norm, within the error of Householder's reductions, which on a matrix of
/// equal entries grows in proportion to the size.
template <class T>
void expect_close(const Matrix<T>& actual, const Matrix<T>& expected) {
  const double ulps = 16 + static_cast<double>(std::max(expected.rows(), expected.cols())) / 2;
  EXPECT_LE((actual - expected).norm(), ulps * proxbase::kEpsilon<T> * expected.norm())
      << actual.rows() << " x " << actual.cols();
}

}  // namespace matrices
