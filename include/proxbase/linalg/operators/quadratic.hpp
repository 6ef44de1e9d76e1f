#pragma once

#include "proxbase/linalg/dense/symmetric_eigen.hpp"
#include "proxbase/linalg/operators/graded.hpp"
#include "proxbase/linalg/operators/symmetric_matrix.hpp"
#include "proxbase/linalg/sparse/sparse_system.hpp"

namespace proxbase {

namespace detail {

/// Replaces a matrix by its eigenvectors, and returns the eigenvalues in descending order.
inline Eigen::VectorXd decompose_in_place(Eigen::MatrixXd& a) {
  Eigen::VectorXd values(a.rows());
  if (a.rows() > 0)
    std::ranges::copy(linalg::SymmetricEigen<double>().compute(view_of(a), view_of(a)),
                      values.begin());
  return values;
}

/// Counts the eigenvalues above rounding level. A long step would magnify the error in the others.
inline Index count_positive(const Eigen::VectorXd& values) {
  return values.size() > 0 ? (values.array() > 8 * kEpsilon<double> * values[0]).count() : 0;
}

/// Diagonalizes a quadratic whose matrix is badly scaled. Returns nothing if A is semidefinite only
/// to the rounding of its largest entries, since its small diagonal entries are then noise.
PROXBASE_NOINLINE inline std::optional<Diagonalized> diagonalize_graded(const Eigen::MatrixXd& A,
                                                                        double epsilon,
                                                                        const ColumnScales& scales,
                                                                        Eigen::VectorXd rhs) {
  const Index n = A.rows();
  const double rounding = 64 * static_cast<double>(n) * epsilon;
  const Eigen::VectorXd inverse = scales.lengths.cwiseInverse();
  Eigen::MatrixXd Q = inverse.asDiagonal() * A * inverse.asDiagonal();
  const Eigen::VectorXd spectrum = decompose_in_place(Q);
  if (spectrum[n - 1] < -rounding) return std::nullopt;
  const Index rank = count_positive(spectrum);
  GradedSystem system(Q.leftCols(rank) * spectrum.head(rank).cwiseSqrt().asDiagonal(), scales,
                      Eigen::MatrixXd(0, rank));

  // The linear term is split into its coordinates and a part in the null space of the matrix.
  const double size = rhs.cwiseProduct(inverse).lpNorm<Eigen::Infinity>();
  Eigen::VectorXd coordinates = Eigen::VectorXd::Zero(rank);
  for (int pass = 0; pass < 2 + system.refinements; ++pass) {
    const Eigen::VectorXd along = system.vectors.transpose() * rhs;
    coordinates += along;
    rhs -= system.vectors * along;
  }
  const Eigen::VectorXd squares = system.values.cwiseAbs2();
  std::vector<double> values(squares.begin(), squares.end());
  std::vector<double> targets(coordinates.begin(), coordinates.end());
  if (rank < n &&
      rhs.cwiseProduct(inverse).lpNorm<Eigen::Infinity>() > 64 * kEpsilon<double> * size) {
    values.push_back(0);
    targets.push_back(rhs.stableNorm());
    system.vectors.conservativeResize(n, rank + 1);
    system.vectors.col(rank) = rhs / targets.back();
  }
  return Diagonalized{Basis(view_of(system.vectors)), std::move(values), std::move(targets), 1,
                      system.refinements};
}

}  // namespace detail

/// Readies a sparse A to be factored. Throws, naming `who`, if it is not positive semidefinite: so
/// far it has been checked only by Lanczos steps, which can miss an eigenvalue.
PROXBASE_NOINLINE inline linalg::Elimination eliminate_semidefinite(std::string_view who,
                                                                    const LinearOperator& A) {
  linalg::Elimination system(
      sparse_matrix(A.rows(), A.cols(), [&](EntryVisitor visit) { A.for_each_entry(visit); }));
  const double trace = system.diagonal().lpNorm<1>();
  const auto margin = [&](double diagonal) {
    return detail::definiteness_margin(diagonal, A.rows(), trace, A.epsilon());
  };
  detail::check_definite(who, "A", linalg::SparseCholesky().compute(system, 1, margin));
  return system;
}

/// Diagonalizes xᵀA x / 2 + bᵀx, for a positive semidefinite A.
PROXBASE_NOINLINE inline Diagonalized diagonalize_quadratic(const LinearOperator& A,
                                                            std::span<const double> b) {
  Eigen::MatrixXd V = Eigen::MatrixXd::Zero(A.rows(), A.cols());
  A.for_each_entry([&](Index i, Index j, double value) { V(i, j) = value; });

  const Eigen::VectorXd rhs = -Eigen::Map<const Eigen::VectorXd>(b.data(), A.rows());
  if (const ColumnScales scales(V.diagonal().cwiseAbs().cwiseSqrt()); scales.are_graded()) {
    if (auto form = detail::diagonalize_graded(V, A.epsilon(), scales, rhs))
      return *std::move(form);
  }
  Eigen::VectorXd values = detail::decompose_in_place(V);
  values.tail(A.rows() - detail::count_positive(values)).setZero();
  const Eigen::VectorXd targets = V.transpose() * rhs;
  return {
      Basis(detail::view_of(V)), {values.begin(), values.end()}, {targets.begin(), targets.end()}};
}

}  // namespace proxbase
