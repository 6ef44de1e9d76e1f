#pragma once

// Householder reflectors I − tau v vᵀ, stored as LAPACK stores them: v[0] = 1 is implied, and the
// rest of v takes the place of the entries that it zeroes. Matrices must be scaled by `normalizer`.
// Reflectors are applied in panels of kThin, so that every product is thin and none allocates.

#include <Eigen/QR>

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

namespace detail {

/// Above this many reflectors LAPACK is faster (benchmark row "QR and Q").
inline constexpr Index kLapackAbove = 128;

/// Without LAPACK, Eigen's QR takes over above this many columns (benchmark row "QR").
inline constexpr Index kEigenAbove = 256;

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

/// c = Q c, or Qᵀ c, for the product Q of a panel of reflectors V. In the compact WY form the
/// result is c − V Wᵀ, where W comes from cᵀV by substitution in a triangle of VᵀV.
template <class T>
PROXBASE_NOINLINE void reflect_panel(MatrixView<T> panel, const T* tau, bool is_transposed,
                                     MatrixView<T> c, T* work) {
  constexpr Index kFewColumns = 12;
  const Index width = panel.cols;
  const auto reflector_at = [&](Index step) { return is_transposed ? step : width - 1 - step; };
  if (c.cols < kFewColumns) {
    for (Index step = 0; step < width; ++step) {
      const Index j = reflector_at(step);
      reflect(&panel(j, j), tau[j], c.block(j, 0, c.rows - j, c.cols));
    }
    return;
  }
  const MatrixView<T> v{work, c.rows, width};
  const MatrixView<T> gram{v.column(width), width, width};
  const MatrixView<T> w{gram.column(width), c.cols, width};
  copy(v, panel);
  for (Index j = 0; j < width; ++j) *std::fill_n(v.column(j), j, 0) = 1;
  multiply(gram, transposed(v), v);
  multiply(w, transposed(c), v);
  for (Index step = 0; step < width; ++step) {
    const Index j = reflector_at(step);
    const Index done = is_transposed ? 0 : j + 1;
    multiply(w.columns(j, 1), w.columns(done, step), gram.block(done, j, step, 1), -tau[j], tau[j]);
  }
  multiply(c, v, transposed(w), -1, 1);
}

}  // namespace detail

/// c = Q c, where Q is the product of the reflectors in the columns of `reflectors`. If c holds
/// columns of the identity, those that a reflector cannot change are skipped.
template <class T>
void apply(MatrixView<T> reflectors, const T* tau, MatrixView<T> c, T* work,
           bool is_identity = false) {
  if (lapack::kAvailable && reflectors.cols > detail::kLapackAbove && c.cols > kThin) {
    lapack::run<T>(lapack::Routine::ormqr, 'L', 'N', c.rows, c.cols, reflectors.cols,
                   reflectors.data, reflectors.stride, tau, c.data, c.stride, work,
                   work_size(0, c.cols));
    return;
  }
  for (Index end = reflectors.cols; end > 0; end -= kThin) {
    const Index j = std::max<Index>(end - kThin, 0);
    const Index skipped = is_identity ? j : 0;
    detail::reflect_panel(reflectors.block(j, j, c.rows - j, end - j), tau + j, false,
                          c.block(j, skipped, c.rows - j, c.cols - skipped), work);
  }
}

/// a = Q R, for a with no more columns than rows.
template <class T>
void triangularize(MatrixView<T> a, T* tau, T* work) {
  if (lapack::kAvailable && a.cols > detail::kLapackAbove) {
    lapack::run<T>(lapack::Routine::geqrf, a.rows, a.cols, a.data, a.stride, tau, work,
                   work_size(0, a.cols));
    return;
  }
  if constexpr (!lapack::kAvailable) {
    // Eigen allocates here, as it does in products of this size.
    if (a.cols > detail::kEigenAbove) {
      Eigen::Ref<Eigen::MatrixX<T>> in_place = a.map();
      std::ranges::copy(Eigen::HouseholderQR<decltype(in_place)>(in_place).hCoeffs(), tau);
      return;
    }
  }
  for (Index first = 0; first < a.cols; first += kThin) {
    const Index end = std::min(first + kThin, a.cols);
    for (Index j = first; j < end; ++j) {
      tau[j] = make_reflector(a.rows - j, &a(j, j));
      detail::reflect(&a(j, j), tau[j], a.block(j, j + 1, a.rows - j, end - j - 1));
    }
    if (end == a.cols) return;
    detail::reflect_panel(a.block(first, first, a.rows - first, end - first), tau + first, true,
                          a.block(first, end, a.rows - first, a.cols - end), work);
  }
}

}  // namespace proxbase::linalg::householder
