#pragma once

// Reductions by Householder reflectors I − tau v vᵀ, stored as LAPACK stores them: v[0] = 1 is
// implied, and the rest of v lies where the zeros would. Each has an unblocked form, for matrices
// too small to repay LAPACK's overhead and for builds without it. Matrices must be normalized.

#include "proxbase/linalg/dense/products.hpp"

namespace proxbase::linalg::householder {

/// The length of the work array for a matrix of this size.
inline Index work_size(Index rows, Index cols) {
  return (rows + cols + 2 * lapack::kBlockSize) * lapack::kBlockSize;
}

/// Replaces x by its image (±‖x‖, 0, ...) and the reflector that takes it there. Returns tau.
template <class T>
T make_reflector(Index n, T* x) {
  const T tail = dot(n - 1, x + 1, x + 1);
  if (tail < std::numeric_limits<T>::min() / kEpsilon<T>) return 0;
  const T head = x[0];
  x[0] = -std::copysign(std::sqrt(head * head + tail), head);
  scale_into(n - 1, 1 / (head - x[0]), x + 1, x + 1);
  return (x[0] - head) / x[0];
}

/// Applies one reflector to the columns of c.
template <class T>
PROXBASE_NOINLINE void reflect(const T* v, T tau, MatrixView<T> c) {
  if (tau == 0) return;
  for (Index j = 0; j < c.cols; ++j) {
    T* const column = c.column(j);
    const T weight = tau * (column[0] + dot(c.rows - 1, v + 1, column + 1));
    column[0] -= weight;
    axpy(c.rows - 1, -weight, v + 1, column + 1);
  }
}

/// c = Q c, where Q is the product of the reflectors in the columns of `reflectors`.
template <class T>
void apply(MatrixView<T> reflectors, const T* tau, MatrixView<T> c, T* work) {
  constexpr Index kUnblocked = 32;
  if (lapack::kAvailable && std::min(reflectors.cols, 2 * c.cols) > kUnblocked) {
    lapack::run<T>(lapack::Routine::ormqr, 'L', 'N', c.rows, c.cols, reflectors.cols,
                   reflectors.data, reflectors.stride, tau, c.data, c.stride, work,
                   work_size(0, c.cols));
    return;
  }
  for (Index j = reflectors.cols - 1; j >= 0; --j)
    reflect(&reflectors(j, j), tau[j], c.block(j, 0, c.rows - j, c.cols));
}

/// a = Q R, for a with no more columns than rows.
template <class T>
void triangularize(MatrixView<T> a, T* tau, T* work) {
  constexpr Index kUnblocked = 128;
  if (lapack::kAvailable && a.cols > kUnblocked) {
    lapack::run<T>(lapack::Routine::geqrf, a.rows, a.cols, a.data, a.stride, tau, work,
                   work_size(0, a.cols));
    return;
  }
  for (Index j = 0; j < a.cols; ++j) {
    tau[j] = make_reflector(a.rows - j, &a(j, j));
    reflect(&a(j, j), tau[j], a.block(j, j + 1, a.rows - j, a.cols - j - 1));
  }
}

}  // namespace proxbase::linalg::householder
