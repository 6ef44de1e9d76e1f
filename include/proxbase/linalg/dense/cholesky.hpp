#pragma once

#include <Eigen/Cholesky>

#include "proxbase/linalg/dense/products.hpp"

namespace proxbase::linalg {

/// a = L Lᵀ for the symmetric part of a finite matrix, by LAPACK if there is one, or else by Eigen.
template <Precision T>
class Cholesky {
 public:
  /// Returns whether a + shift I is positive definite. If it is not, no other method may be called.
  [[nodiscard]] bool compute(MatrixView<const T> a, T shift = 0) {
    const Index n = a.rows;
    arena_.lay_out([&] { l_ = arena_.matrix<T>(n, n); });
    copy_symmetric_part(l_, a);
    for (Index j = 0; j < n; ++j) l_(j, j) += shift;
    if constexpr (lapack::kAvailable) {
      if (!lapack::attempt<T>(lapack::Routine::potrf, 'L', n, l_.data, l_.stride)) return false;
    } else {
      // This is LLT's factorization without its pass for the norm, which only `rcond` needs.
      auto l = l_.map();
      if (!Eigen::LLT<decltype(l)>::Traits::inplace_decomposition(l)) return false;
    }
    // Both let a NaN from an overflow pass as a pivot. It then reaches the last one.
    return n == 0 || l_(n - 1, n - 1) > 0;
  }

  [[nodiscard]] double log_determinant() const {
    double sum = 0;
    for (Index j = 0; j < l_.rows; ++j) sum += std::log(static_cast<double>(l_(j, j)));
    return 2 * sum;
  }

  /// x = a⁻¹ x
  void solve(T* x) const { substitute(Eigen::VectorX<T>::Map(x, l_.rows)); }

  /// Writes a⁻¹, symmetric bit for bit.
  void write_inverse(MatrixView<T> inverse) const {
    const Index n = l_.rows;
    if (n == 0) return;
    if constexpr (lapack::kAvailable) {
      for (Index j = 0; j < n; ++j) std::copy_n(&l_(j, j), n - j, &inverse(j, j));
      lapack::run<T>(lapack::Routine::potri, 'L', n, inverse.data, inverse.stride);
    } else {
      // A trailing corner of the inverse needs only that of L, which saves two thirds of the work.
      constexpr Index kPanel = 48;
      for (Index j = 0; j < n; j += kPanel)
        substitute(inverse.block(j, j, n - j, std::min(kPanel, n - j)).map().setIdentity());
    }
    mirror_lower(inverse);
  }

 private:
  /// x = L⁻ᵀ L⁻¹ x, for a map of a vector or a matrix, and the trailing corner of L that fits it.
  void substitute(const auto& x) const {
    const Index first = l_.rows - x.rows();
    const auto l = l_.block(first, first, x.rows(), x.rows()).map();
    l.template triangularView<Eigen::Lower>().solveInPlace(x);
    l.transpose().template triangularView<Eigen::Upper>().solveInPlace(x);
  }

  Arena arena_;
  MatrixView<T> l_;
};

}  // namespace proxbase::linalg
