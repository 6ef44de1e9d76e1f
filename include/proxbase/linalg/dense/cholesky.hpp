#pragma once

#include "proxbase/linalg/dense/products.hpp"

namespace proxbase::linalg {

/// a = L Lᵀ, for the symmetric part of a finite matrix.
template <Precision T>
class Cholesky {
 public:
  /// Returns whether a + shift I is positive definite. If it is not, nothing else may be asked.
  [[nodiscard]] bool compute(MatrixView<const T> a, T shift = 0) {
    const Index n = a.rows;
    arena_.lay_out([&] {
      l_ = arena_.matrix<T>(n, n);
      inverse_root_ = arena_.matrix<T>(n, is_blocked() ? 0 : n);
    });
    copy_symmetric_part(l_, a);
    for (Index j = 0; j < n; ++j) l_(j, j) += shift;
    if (is_blocked()) return lapack::attempt<T>(lapack::Routine::potrf, 'L', n, l_.data, l_.stride);
    for (Index j = 0; j < n; ++j) {
      T* const column = &l_(j, j);
      multiply(l_.block(j, j, n - j, 1), l_.block(j, 0, n - j, j), row(j), -1, 1);
      if (!(*column > 0)) return false;
      scale_into(n - j, 1 / std::sqrt(*column), column, column);
    }
    return true;
  }

  [[nodiscard]] double log_determinant() const {
    double sum = 0;
    for (Index j = 0; j < l_.rows; ++j) sum += std::log(static_cast<double>(l_(j, j)));
    return 2 * sum;
  }

  /// x = a⁻¹ x
  void solve(T* x) const {
    const Index n = l_.rows;
    for (Index j = 0; j < n; ++j) {
      x[j] /= l_(j, j);
      axpy(n - j - 1, -x[j], &l_(j, j) + 1, x + j + 1);
    }
    for (Index j = n - 1; j >= 0; --j)
      x[j] = (x[j] - dot(n - j - 1, &l_(j, j) + 1, x + j + 1)) / l_(j, j);
  }

  /// Writes a⁻¹, symmetric bit for bit.
  void write_inverse(MatrixView<T> inverse) const {
    const Index n = l_.rows;
    if (is_blocked()) {
      for (Index j = 0; j < n; ++j) std::copy_n(&l_(j, j), n - j, &inverse(j, j));
      lapack::run<T>(lapack::Routine::potri, 'L', n, inverse.data, inverse.stride);
      mirror_lower(inverse);
      return;
    }
    set_identity(inverse_root_);
    for (Index j = 0; j < n; ++j) {
      const T scale = 1 / l_(j, j);
      multiply(inverse_root_.columns(j, 1), inverse_root_.columns(0, j), row(j), -scale, scale);
    }
    multiply_by_transpose(inverse, inverse_root_);
  }

 private:
  [[nodiscard]] bool is_blocked() const {
    constexpr Index kUnblocked = 24;
    return lapack::kAvailable && l_.rows > kUnblocked;
  }

  /// Row j of L before the diagonal, as a column.
  [[nodiscard]] Operand<T> row(Index j) const { return transposed(l_.block(j, 0, 1, j)); }

  Arena arena_;
  MatrixView<T> l_;
  /// L⁻ᵀ
  MatrixView<T> inverse_root_;
};

}  // namespace proxbase::linalg
