#pragma once

#include "proxbase/linalg/entries.hpp"
#include "proxbase/linalg/lapack.hpp"

namespace proxbase::linalg {

/// a = L Lᵀ, for the symmetric part of a finite matrix.
template <Precision T>
class Cholesky {
 public:
  /// Returns whether a is positive definite. If it is not, nothing else may be asked.
  [[nodiscard]] bool compute(MatrixView<const T> a) {
    const Index n = a.rows;
    arena_.lay_out([&] { l_ = arena_.matrix<T>(n, n); });
    copy_symmetric_part(l_, a);
    if (is_blocked()) return lapack::attempt<T>(lapack::Routine::potrf, 'L', n, l_.data, l_.stride);
    for (Index j = 0; j < n; ++j) {
      T* const column = &l_(j, j);
      for (Index k = 0; k < j; ++k) add_multiple(n - j, -l_(j, k), &l_(j, k), column);
      if (!(*column > 0)) return false;
      assign_multiple(n - j, 1 / std::sqrt(*column), column, column);
    }
    return true;
  }

  [[nodiscard]] double log_determinant() const {
    double sum = 0;
    for (Index j = 0; j < l_.rows; ++j) sum += std::log(static_cast<double>(l_(j, j)));
    return 2 * sum;
  }

  /// x = a⁻¹ x
  void solve(T* x) const { solve_from(0, x); }

  /// Writes a⁻¹, symmetric bit for bit.
  void write_inverse(MatrixView<T> inverse) const {
    const Index n = l_.rows;
    if (is_blocked()) {
      for (Index j = 0; j < n; ++j) std::copy_n(&l_(j, j), n - j, &inverse(j, j));
      lapack::run<T>(lapack::Routine::potri, 'L', n, inverse.data, inverse.stride);
    } else {
      set_zero(inverse);
      for (Index j = 0; j < n; ++j) {
        inverse(j, j) = 1;
        solve_from(j, inverse.column(j));
      }
    }
    mirror_lower(inverse);
  }

 private:
  [[nodiscard]] bool is_blocked() const {
    constexpr Index kUnblocked = 24;
    return lapack::kAvailable && l_.rows > kUnblocked;
  }

  /// The entries of the solution from `first` on, for an x that is zero before it.
  void solve_from(Index first, T* x) const {
    const Index n = l_.rows;
    for (Index j = first; j < n; ++j) {
      x[j] /= l_(j, j);
      add_multiple(n - j - 1, -x[j], &l_(j, j) + 1, x + j + 1);
    }
    for (Index j = n - 1; j >= first; --j)
      x[j] = (x[j] - dot(n - j - 1, &l_(j, j) + 1, x + j + 1)) / l_(j, j);
  }

  Arena arena_;
  MatrixView<T> l_;
};

}  // namespace proxbase::linalg
