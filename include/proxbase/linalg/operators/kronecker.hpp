#pragma once

#include "proxbase/core/array/view.hpp"
#include "proxbase/linalg/dense/products.hpp"
#include "proxbase/linalg/partial/largest_eigenvalue.hpp"

namespace proxbase {

/// The map Θ ↦ A Θ B for symmetric A and B, which it borrows: the matrix A ⊗ B, never formed.
class Kronecker {
 public:
  using Matrix = linalg::MatrixView<const double>;
  /// All of Θ in C order, or the stored entries of an iterate.
  using Argument = View<const double>;

  Kronecker(Matrix A, Matrix B) : A_(A), B_(B) {}

  [[nodiscard]] Index size() const { return A_.rows * B_.rows; }

  /// The entry of A ⊗ B at two flat indices of Θ.
  double operator()(Index i, Index j) const {
    const Index q = B_.rows;
    return A_(i / q, j / q) * B_(i % q, j % q);
  }

  [[nodiscard]] double norm() const { return norm_of(A_) * norm_of(B_); }

  /// Writes A Θ B in C order, which is B Θᵀ A in the column-major terms of the products.
  PROXBASE_NOINLINE void multiply(const Argument& theta, double* out) const {
    const auto [p, q] = std::pair(A_.rows, B_.rows);
    const linalg::MatrixView<double> half{half_.take<double>(size()), q, p};
    if (!theta.indices) {
      linalg::multiply<double>(half, B_, Matrix{theta.data, q, p});
      linalg::multiply<double>({out, q, p}, half, A_);
      return;
    }
    // Only the rows of Θ with a stored entry count, and the same columns of A.
    const linalg::MatrixView<double> chosen{chosen_.take<double>(p * p), p, p};
    auto* const place = indices_.take<Index>(p);
    std::fill_n(place, p, -1);
    Index used = 0;
    for (Index e = 0; e < theta.size; ++e) {
      const Index row = theta.indices[e] / q;
      if (place[row] < 0) {
        std::copy_n(A_.column(row), p, chosen.column(used));
        std::fill_n(half.column(used), q, 0);
        place[row] = used++;
      }
      linalg::axpy<double>(q, theta[e], B_.column(theta.indices[e] % q), half.column(place[row]));
    }
    linalg::multiply<double>({out, q, p}, half.columns(0, used),
                             linalg::transposed(chosen.columns(0, used)));
  }

  /// Writes the entries of A Θ B at some flat indices: one by one, or from the whole product if
  /// that is cheaper.
  PROXBASE_NOINLINE void multiply_at(const Argument& theta, std::span<const Index> wanted,
                                     double* out) const {
    const auto [p, q] = std::pair(A_.rows, B_.rows);
    // A term of a whole product is this much cheaper than one on its own.
    const double speedup = theta.indices ? 32 : 4;
    const double whole = static_cast<double>(size()) *
                         static_cast<double>(theta.indices ? 8 + std::min(p, theta.size) : p + q);
    if (speedup * static_cast<double>(wanted.size()) * static_cast<double>(theta.size) > whole) {
      auto* const all = all_.take<double>(size());
      multiply(theta, all);
      std::ranges::transform(wanted, out, [&](Index i) { return all[i]; });
      return;
    }
    auto* const rows = indices_.take<Index>(theta.indices ? theta.size : 0);
    for (Index e = 0; theta.indices && e < theta.size; ++e) rows[e] = theta.indices[e] / q;
    std::ranges::transform(wanted, out, [&](Index i) {
      const double* const a = A_.column(i / q);
      const double* const b = B_.column(i % q);
      double sum = 0;
      if (theta.indices) {
        for (Index e = 0; e < theta.size; ++e)
          sum += a[rows[e]] * theta[e] * b[theta.indices[e] - rows[e] * q];
      } else {
        for (Index row = 0; row < p; ++row) sum += a[row] * linalg::dot(q, theta.data + row * q, b);
      }
      return sum;
    });
  }

 private:
  static double norm_of(Matrix matrix) {
    return largest_eigenvalue(matrix.rows, [&](const double* v, double* out) {
      linalg::multiply_vector<double>(out, matrix, v);
    });
  }

  Matrix A_;
  Matrix B_;
  Workspace half_;
  Workspace chosen_;
  Workspace all_;
  Workspace indices_;
};

}  // namespace proxbase
