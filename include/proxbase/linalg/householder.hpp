#pragma once

// Reductions by Householder reflectors I − tau v vᵀ, stored as LAPACK stores them: v[0] = 1 is
// implied, and the rest of v lies where the zeros would. Each has an unblocked form, for matrices
// too small to repay LAPACK's overhead and for builds without it. Matrices must be normalized.

#include "proxbase/linalg/products.hpp"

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
  assign_multiple(n - 1, 1 / (head - x[0]), x + 1, x + 1);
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
    add_multiple(c.rows - 1, -weight, v + 1, column + 1);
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

namespace detail {

/// One pass over the lower triangle of a symmetric matrix: a −= v wᵀ + w vᵀ, and then y = a u.
template <class T>
PROXBASE_KERNEL void update_and_multiply(MatrixView<T> a, const T* v, const T* w, const T* u,
                                         T* y) {
  std::fill_n(y, a.rows, 0);
  for (Index j = 0; j < a.cols; ++j) {
    T* const column = a.column(j);
    const Pack<T> minus_v = -v[j];
    const Pack<T> minus_w = -w[j];
    const Pack<T> weight = u[j];
    PackSum<T> sum;
    for_each_pack<T>(a.rows - j - 1, [&](auto lanes) {
      lanes.at += j + 1;
      const Pack<T> entries = multiply_add(
          lanes.load(v), minus_w, multiply_add(lanes.load(w), minus_v, lanes.load(column)));
      lanes.store(column, entries);
      lanes.store(y, multiply_add(entries, weight, lanes.load(y)));
      sum.add(entries * lanes.load(u));
    });
    column[j] -= 2 * v[j] * w[j];
    y[j] += column[j] * u[j] + static_cast<T>(sum.total());
  }
}

}  // namespace detail

/// a = Q T Qᵀ, from and in the lower triangle. T is left on the diagonal and the one below it.
template <class T>
void tridiagonalize(MatrixView<T> a, T* tau, T* work) {
  constexpr Index kUnblocked = 160;
  const Index n = a.rows;
  if (lapack::kAvailable && n > kUnblocked) {
    lapack::run<T>(lapack::Routine::sytrd, 'L', n, a.data, a.stride, work, work + n, tau,
                   work + 2 * n, n * lapack::kBlockSize);
    return;
  }
  // The update by one reflector, (v, w), waits for the pass that multiplies by the next, u.
  std::fill_n(work, 4 * n, 0);
  auto [v, w, u, y] = std::array{work, work + n, work + 2 * n, work + 3 * n};
  for (Index j = 0; j < n; ++j) {
    add_multiple(n - j, -w[j], v + j, &a(j, j));
    add_multiple(n - j, -v[j], w + j, &a(j, j));
    const Index next = j + 1;
    const Index rest = n - next;
    if (rest == 0) break;
    tau[j] = make_reflector(rest, &a(next, j));
    std::copy_n(&a(next, j), rest, u + next);
    u[next] = 1;
    detail::update_and_multiply(a.block(next, next, rest, rest), v + next, w + next, u + next,
                                y + next);
    add_multiple(rest, -tau[j] / 2 * dot(rest, y + next, u + next), u + next, y + next);
    assign_multiple(rest, tau[j], y + next, y + next);
    std::swap(v, u);
    std::swap(w, y);
  }
}

/// a = Q B Pᵀ, for a with no more columns than rows. B is left on the diagonal and the one above
/// it, and the reflectors of P in the rows.
template <class T>
void bidiagonalize(MatrixView<T> a, T* left_tau, T* right_tau, T* work) {
  constexpr Index kUnblocked = 128;
  const auto [m, n] = std::pair(a.rows, a.cols);
  if (lapack::kAvailable && n > kUnblocked) {
    lapack::run<T>(lapack::Routine::gebrd, m, n, a.data, a.stride, work, work + n, left_tau,
                   right_tau, work + 2 * n, (m + n) * (lapack::kBlockSize - 1));
    return;
  }
  T* const row = work;
  T* const image = work + n;
  for (Index j = 0; j < n; ++j) {
    left_tau[j] = make_reflector(m - j, &a(j, j));
    const Index rest = n - j - 1;
    if (rest == 0) break;
    reflect(&a(j, j), left_tau[j], a.block(j, j + 1, m - j, rest));
    for (Index k = 0; k < rest; ++k) row[k] = a(j, j + 1 + k);
    right_tau[j] = make_reflector(rest, row);
    for (Index k = 0; k < rest; ++k) a(j, j + 1 + k) = row[k];
    row[0] = 1;
    const MatrixView<T> below = a.block(j + 1, j + 1, m - j - 1, rest);
    multiply_vector(image, below, row, -right_tau[j]);
    for (Index k = 0; k < rest; ++k) add_multiple(below.rows, row[k], image, below.column(k));
  }
}

}  // namespace proxbase::linalg::householder
