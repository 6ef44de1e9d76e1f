#pragma once

#include "proxbase/linalg/operators/graded.hpp"

namespace proxbase {

/// The matrix [X 1 y], with or without the ones, and with each row of [X 1] times a factor.
struct LeastSquaresSystem {
  const LinearOperator& X;
  bool intercept;
  std::vector<double> row_factors;
  /// In C order.
  std::vector<double> y;
  Index width;

  [[nodiscard]] Index features() const { return X.cols() + (intercept ? 1 : 0); }
  [[nodiscard]] Index cols() const { return features() + width; }

  /// Visits those of [X 1] in a run of rows.
  void for_each_entry(Lines rows, EntryVisitor visit) const {
    X.storage().for_each_entry(
        rows, [&](Index i, Index j, double value) { visit(i, j, row_factors[i] * value); });
    for (Index i = 0; intercept && i < rows.count; ++i)
      visit(rows[i], X.cols(), row_factors[rows[i]]);
  }

  void write_rows(Index first, linalg::MatrixView<double> out) const {
    linalg::set_zero(out);
    for_each_entry({first, out.rows},
                   [&](Index i, Index j, double value) { out(i - first, j) = value; });
    for (Index i = 0; i < out.rows; ++i) {
      for (Index c = 0; c < width; ++c) out(i, features() + c) = y[(first + i) * width + c];
    }
  }

  /// The largest magnitude in each column.
  [[nodiscard]] Eigen::VectorXd sizes() const {
    Eigen::VectorXd result = Eigen::VectorXd::Zero(cols());
    for_each_entry({0, X.rows()},
                   [&](Index, Index j, double value) { result[j] = max(result[j], abs(value)); });
    for (Index e = 0; e < std::ssize(y); ++e) {
      double& size = result[features() + e % width];
      size = max(size, abs(y[e]));
    }
    return result;
  }

  /// The R of its QR factorization. Each block of rows is stacked under the R of those before it,
  /// so a tall sparse matrix is never dense as a whole.
  [[nodiscard]] OwnedMatrix triangular_factor() const {
    constexpr Index kBlockEntries = 2'000'000;
    const Index side = cols();
    const Index block = std::min(X.rows(), std::max(4 * side, kBlockEntries / side));
    OwnedMatrix stack(side + block, side);
    OwnedMatrix R(side, side);
    // Powers of two bring the columns to one size, so that none underflows beside another.
    const Eigen::VectorXd units = sizes().unaryExpr(
        [](double size) { return std::isnormal(size) ? std::ldexp(1.0, std::ilogb(size)) : 1; });
    linalg::QR<double> qr;
    for (Index first = 0; first < X.rows(); first += block) {
      const Index above = first > 0 ? side : 0;
      const Index count = std::min(block, X.rows() - first);
      linalg::copy<double>(stack.view().block(0, 0, above, side), R.view());
      write_rows(first, stack.view().block(above, 0, count, side));
      stack.map().middleRows(above, count) *= units.cwiseInverse().asDiagonal();
      poll_interrupt();
      qr.compute(stack.view().block(0, 0, above + count, side));
      qr.write_r(R.view());
    }
    R.map() *= units.asDiagonal();
    return R;
  }
};

namespace detail {

/// As `in_singular_vectors`, for an A whose columns are badly scaled. Its rank is that of A with
/// columns of one length.
inline Diagonalized in_graded_singular_vectors(linalg::MatrixView<double> A,
                                               linalg::MatrixView<double> b, double negligible,
                                               const ColumnScales& scales) {
  for (Index j = 0; j < A.cols; ++j)
    linalg::scale_into(A.rows, 1 / scales.lengths[j], A.column(j), A.column(j));
  const Diagonalized even = in_singular_vectors(A, b, negligible);
  Eigen::MatrixXd factor(A.cols, even.rank());
  even.basis.for_each_entry(
      [&](Index k, Index j, double value) { factor(j, k) = value * even.values[k]; });
  GradedSystem system(factor, scales,
                      Eigen::MatrixXd::Map(even.targets.data(), b.cols, even.rank()));
  return {Basis(view_of(system.vectors)),
          {system.values.begin(), system.values.end()},
          {system.targets.data(), system.targets.data() + system.targets.size()},
          b.cols,
          system.refinements};
}

}  // namespace detail

/// ‖y − Xβ‖² / 2 up to a constant, from the singular value decomposition of X.
PROXBASE_NOINLINE inline Diagonalized diagonalize_least_squares(
    const LeastSquaresSystem& augmented) {
  const LinearOperator& X = augmented.X;
  const Index width = augmented.width;
  const Index p = augmented.features();
  const bool tall = p > 0 && X.rows() > 2 * augmented.cols();

  OwnedMatrix system =
      tall ? augmented.triangular_factor() : OwnedMatrix(X.rows(), augmented.cols());
  if (!tall) augmented.write_rows(0, system.view());

  const double rounding = (8 + std::sqrt(std::max(X.rows(), p))) * kEpsilon<double>;
  const linalg::MatrixView<double> A = system.view().columns(0, p);
  const linalg::MatrixView<double> b = system.view().columns(p, width);
  const ColumnScales scales(system.map().leftCols(p).colwise().stableNorm());
  Diagonalized form = scales.are_graded()
                          ? detail::in_graded_singular_vectors(A, b, rounding, scales)
                          : in_singular_vectors(A, b, rounding);
  for (Index i = 0; i < form.rank(); ++i) {
    for (Index c = 0; c < width; ++c) form.targets[i * width + c] *= form.values[i];
    form.values[i] *= form.values[i];
  }
  return form;
}

}  // namespace proxbase
