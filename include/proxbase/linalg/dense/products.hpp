#pragma once

// Matrix products. The result shares no memory with a factor, and is not read when beta is 0.

#include "proxbase/linalg/dense/entries.hpp"
#include "proxbase/linalg/dense/lapack.hpp"
#include "proxbase/linalg/dense/thin_product.hpp"

namespace proxbase::linalg {

/// Up to this many columns or terms, thin_product.hpp beats Eigen and BLAS (benchmark row "Product,
/// 10 columns").
inline constexpr Index kThin = 16;

namespace detail {

/// Up to 100³ multiplications the thin kernels are also close to gemm (benchmark row "Product,
/// square"), and they neither allocate nor wake the threads of BLAS.
inline bool is_thin(Index rows, Index cols, Index depth) {
  constexpr Index kSmall = 100;
  return std::min(cols, depth) <= kThin || rows * cols * depth <= kSmall * kSmall * kSmall;
}

template <class T>
char letter(const Operand<T>& a) {
  return a.is_transposed ? 'T' : 'N';
}

template <class T, class Use>
void with_eigen_map(const Operand<T>& a, const Use& use) {
  a.is_transposed ? use(a.stored.map().transpose()) : use(a.stored.map());
}

}  // namespace detail

/// c = alpha a b + beta c
template <class T>
PROXBASE_NOINLINE void multiply(MatrixView<T> c, OperandInput<T> a, OperandInput<T> b,
                                Like<T> alpha = 1, Like<T> beta = 0) {
  if (c.rows == 0 || c.cols == 0) return;
  if (detail::is_thin(c.rows, c.cols, a.cols()) && !(a.is_transposed && b.is_transposed)) {
    thin::multiply(c, a, b, alpha, beta);
  } else if constexpr (lapack::kAvailable) {
    lapack::call<T>(lapack::Routine::gemm, detail::letter(a), detail::letter(b), c.rows, c.cols,
                    a.cols(), alpha, a.stored.data, std::max<Index>(a.stored.stride, 1),
                    b.stored.data, b.stored.stride, beta, c.data, c.stride);
  } else {
    beta == 0 ? set_zero(c) : copy(c, c, beta);
    detail::with_eigen_map(a, [&](const auto& left) {
      detail::with_eigen_map(b,
                             [&](const auto& right) { c.map().noalias() += alpha * left * right; });
    });
  }
}

/// y = alpha a x + beta y, on BLAS's threads if a is large.
template <class T>
void multiply_vector(T* y, OperandInput<T> a, const T* x, Like<T> alpha = 1, Like<T> beta = 0) {
  constexpr Index kLarge = 128 * Index{1024};
  const MatrixView<const T> stored = a.stored;
  if (lapack::kAvailable && stored.rows * stored.cols >= kLarge) {
    lapack::call<T>(lapack::Routine::gemv, detail::letter(a), stored.rows, stored.cols, alpha,
                    stored.data, stored.stride, x, 1, beta, y, 1);
  } else {
    thin::multiply<T>({y, a.rows(), 1}, a, MatrixView<const T>{x, a.cols(), 1}, alpha, beta);
  }
}

/// c = alpha a aᵀ + beta c for a symmetric c, in both triangles and symmetric bit for bit.
template <class T>
PROXBASE_NOINLINE void multiply_by_transpose(MatrixView<T> c, OperandInput<T> a, Like<T> alpha = 1,
                                             Like<T> beta = 0) {
  if (detail::is_thin(c.rows, c.cols, a.cols())) {
    thin::multiply(c, a, transposed(a), alpha, beta);
    return;
  }
  if constexpr (lapack::kAvailable) {
    lapack::call<T>(lapack::Routine::syrk, 'L', detail::letter(a), c.rows, a.cols(), alpha,
                    a.stored.data, a.stored.stride, beta, c.data, c.stride);
  } else {
    beta == 0 ? set_zero(c) : copy(c, c, beta);
    detail::with_eigen_map(a, [&](const auto& factor) {
      c.map().template selfadjointView<Eigen::Lower>().rankUpdate(factor, alpha);
    });
  }
  mirror_lower(c);
}

}  // namespace proxbase::linalg
