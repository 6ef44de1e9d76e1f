#pragma once

#include "proxbase/linalg/diagonalized.hpp"

namespace proxbase {

namespace detail {

/// The matrix [X 1 y], with or without the ones, from which rows are read a block at a time.
struct AugmentedMatrix {
  const LinearOperator& X;
  bool intercept;
  /// In C order, to be multiplied by `y_factor`.
  std::span<const double> y;
  Index width;
  double y_factor = 1;

  [[nodiscard]] Index features() const { return X.cols() + (intercept ? 1 : 0); }
  [[nodiscard]] Index cols() const { return features() + width; }

  void write_rows(Index first, linalg::MatrixView<double> out) const {
    linalg::set_zero(out);
    X.storage().for_each_entry({first, out.rows},
                               [&](Index i, Index j, double value) { out(i - first, j) = value; });
    for (Index i = 0; i < out.rows; ++i) {
      if (intercept) out(i, X.cols()) = 1;
      for (Index c = 0; c < width; ++c)
        out(i, features() + c) = y_factor * y[(first + i) * width + c];
    }
  }

  /// The power of two that brings y to the size of X, so that neither underflows beside the other.
  [[nodiscard]] double balancing_factor() const {
    double x_size = intercept ? 1 : 0;
    double y_size = 0;
    X.for_each_entry([&](Index, Index, double value) { x_size = max(x_size, abs(value)); });
    for (const double value : y) y_size = max(y_size, abs(value));
    return x_size > 0 && y_size > 0 ? std::ldexp(1.0, std::ilogb(x_size) - std::ilogb(y_size)) : 1;
  }

  /// The R of its QR factorization. Each block of rows is stacked under the R of those before it,
  /// so a tall sparse matrix is never dense as a whole.
  [[nodiscard]] OwnedMatrix triangular_factor() const {
    constexpr Index kBlockEntries = 2'000'000;
    const Index side = cols();
    const Index block = std::min(X.rows(), std::max(4 * side, kBlockEntries / side));
    OwnedMatrix stack(side + block, side);
    OwnedMatrix R(side, side);
    linalg::QR<double> qr;
    for (Index first = 0; first < X.rows(); first += block) {
      const Index above = first > 0 ? side : 0;
      const Index count = std::min(block, X.rows() - first);
      linalg::copy<double>(stack.view().block(0, 0, above, side), R.view());
      write_rows(first, stack.view().block(above, 0, count, side));
      qr.compute(stack.view().block(0, 0, above + count, side));
      qr.write_r(R.view());
    }
    return R;
  }
};

}  // namespace detail

/// ‖y − Xβ‖² / 2 up to a constant, from the singular value decomposition of X, with a last column
/// of ones if `intercept`. y has `width` columns, in C order.
PROXBASE_NOINLINE inline Diagonalized diagonalize_least_squares(const LinearOperator& X,
                                                                bool intercept,
                                                                std::span<const double> y,
                                                                Index width) {
  detail::AugmentedMatrix augmented{X, intercept, y, width};
  const Index p = augmented.features();
  const bool tall = p > 0 && X.rows() > 2 * augmented.cols();
  if (tall) augmented.y_factor = augmented.balancing_factor();
  OwnedMatrix system =
      tall ? augmented.triangular_factor() : OwnedMatrix(X.rows(), augmented.cols());
  if (!tall) augmented.write_rows(0, system.view());

  const double rounding = (8 + std::sqrt(std::max(X.rows(), p))) * kEpsilon<double>;
  Diagonalized form =
      in_singular_vectors(system.view().columns(0, p), system.view().columns(p, width), rounding);
  for (Index i = 0; i < form.rank(); ++i) {
    for (Index c = 0; c < width; ++c)
      form.targets[i * width + c] =
          form.targets[i * width + c] / augmented.y_factor * form.values[i];
    form.values[i] *= form.values[i];
  }
  return form;
}

}  // namespace proxbase
