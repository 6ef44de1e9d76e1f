#pragma once

#include <Eigen/Jacobi>

#include "proxbase/core/parallel/context.hpp"
#include "proxbase/linalg/operators/diagonalized.hpp"

namespace proxbase {

// A decomposition errs by ε times the largest column, which wipes out a column that is much
// smaller, such as a measurement beside a time stamp. For such a graded problem the columns are
// brought to one scale and factorized. The factor is scaled back, and made orthogonal by rotations
// alone, whose error in each column is relative to that column (Demmel and Veselić).

/// The length of each column of a matrix.
struct ColumnScales {
  /// A column of zeros is given the least scale of the others.
  explicit ColumnScales(Eigen::VectorXd given) : lengths(std::move(given)) {
    const double largest = lengths.size() > 0 ? lengths.maxCoeff() : 0;
    if (largest == 0) return;
    const double least = (lengths.array() > 0).select(lengths, largest).minCoeff();
    lengths = lengths.cwiseMax(least);
    spread = largest / least;
  }

  /// Up to this spread a plain decomposition loses at most three digits.
  [[nodiscard]] bool are_graded() const { return spread > 32; }

  Eigen::VectorXd lengths;
  double spread = 1;
};

namespace detail {

/// Rotates pairs of columns of W until all are orthogonal, and the same pairs of `others`: the
/// one-sided Jacobi method.
PROXBASE_NOINLINE inline void orthogonalize_columns(Eigen::MatrixXd& W, Eigen::MatrixXd& others) {
  constexpr int kMostSweeps = 60;
  const double tolerance = (2 + std::sqrt(W.rows())) * kEpsilon<double>;
  bool rotated = true;
  for (int sweep = 0; rotated && sweep < kMostSweeps; ++sweep) {
    rotated = false;
    Eigen::VectorXd lengths = W.colwise().stableNorm();
    for (Index i = 0; i < W.cols(); ++i) {
      poll_interrupt();
      for (Index j = i + 1; j < W.cols(); ++j) {
        const double product = W.col(i).dot(W.col(j));
        if (!(abs(product) > tolerance * lengths[i] * lengths[j])) continue;
        const double cotangent =
            (lengths[j] - lengths[i]) / product * (lengths[j] + lengths[i]) / 2;
        const double tangent = 1 / (cotangent + std::copysign(std::hypot(1, cotangent), cotangent));
        const double cosine = 1 / std::hypot(1, tangent);
        const Eigen::JacobiRotation<double> rotation(cosine, cosine * tangent);
        W.applyOnTheRight(i, j, rotation);
        if (others.rows() > 0) others.applyOnTheRight(i, j, rotation);
        lengths[i] = W.col(i).norm();
        lengths[j] = W.col(j).norm();
        rotated = true;
      }
    }
  }
}

inline linalg::MatrixView<double> view_of(Eigen::MatrixXd& a) {
  return {a.data(), a.rows(), a.cols()};
}

inline Eigen::MatrixXd product_of(Eigen::MatrixXd& a, Eigen::MatrixXd& b) {
  Eigen::MatrixXd product(a.rows(), b.cols());
  linalg::multiply<double>(view_of(product), view_of(a), view_of(b));
  return product;
}

}  // namespace detail

/// The system Fᵀ D x = cᵀ in its singular vectors, for the diagonal D of the scales and a factor F
/// of independent columns, whose rows have a length near 1.
struct GradedSystem {
  PROXBASE_NOINLINE GradedSystem(const Eigen::MatrixXd& F, const ColumnScales& scales,
                                 Eigen::MatrixXd c)
      : vectors(scales.lengths.asDiagonal() * F),
        targets(std::move(c)),
        // Each pass gains the digits of one double, less a margin.
        refinements(1 + static_cast<int>(std::log10(scales.spread) / 13)) {
    // A plain decomposition leaves little for the rotations to do.
    linalg::SVD<double> svd;
    Eigen::MatrixXd right_vectors(F.cols(), F.cols());
    svd.compute(detail::view_of(vectors));
    svd.write_v(detail::view_of(right_vectors));
    vectors = detail::product_of(vectors, right_vectors);
    targets = detail::product_of(targets, right_vectors);
    // Rounding errors in a large row are zeroed, or they would count as a direction of their own.
    const Eigen::ArrayXd rounding = (16 + std::sqrt(F.rows())) * kEpsilon<double> * scales.lengths;
    for (auto column : vectors.colwise()) {
      if ((column.array().abs() > rounding).any())
        column = (column.array().abs() > rounding).select(column, 0);
    }
    detail::orthogonalize_columns(vectors, targets);
    values = vectors.colwise().stableNorm();
    vectors.array().rowwise() /= values.array().transpose();
  }

  /// The system is diag(values) vectorsᵀ x = targetsᵀ.
  Eigen::MatrixXd vectors;
  Eigen::VectorXd values;
  Eigen::MatrixXd targets;
  int refinements;
};

}  // namespace proxbase
