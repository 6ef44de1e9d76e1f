#pragma once

// Tridiagonal and bidiagonal reduction of a normalized matrix from an Arena, with the reflectors
// stored as in householder.hpp. LAPACK passes over the matrix at least twice per column. Here one
// pass applies the last reflector and multiplies by the next, which is faster while the matrix fits
// the L2 cache. The pass works on whole aligned packs, so its vectors are zero in the rows that
// must not change.

#include "proxbase/linalg/dense/householder.hpp"

namespace proxbase::linalg::householder {

namespace detail {

/// Calls `use(j, bundle)` on bundles of columns, which share the loads of the vectors. No bundle
/// crosses a multiple of the width of a pack.
template <class T, class Use>
void in_column_bundles(Index j, Index end, const Use& use) {
  constexpr Index size = std::min<Index>(sizeof(Pack<T>) == 64 ? 4 : 2, Pack<T>::width);
  while (j < end) {
    const bool is_whole = j % size == 0 && j + size <= end;
    is_whole ? use(j, std::make_index_sequence<size>()) : use(j, std::make_index_sequence<1>());
    j += is_whole ? size : 1;
  }
}

template <class T>
Index pack_start(Index i) {
  return i - i % Pack<T>::width;
}

template <class T>
void clear_padding(MatrixView<T> a) {
  set_zero(a.block(a.rows, 0, a.stride - a.rows, a.cols));
}

/// From row and column `first` on: a −= v wᵀ + w vᵀ, and then y += a u. Of the upper triangle only
/// the packs that cross the diagonal are used.
template <class T>
PROXBASE_KERNEL void update_and_multiply(MatrixView<T> a, Index first, const T* v, const T* w,
                                         const T* u, T* y) {
  using V = Pack<T>;
  in_column_bundles<T>(first, a.cols, [&]<std::size_t... K>(Index j, std::index_sequence<K...>) {
    std::array minus_v{V(-v[j + K])...};
    std::array minus_w{V(-w[j + K])...};
    std::array weights{V(u[j + K])...};
    std::array sums{(void(K), V(0))...};
    const auto update = [&](Index i) {
      const FullLanes<T> rows{i};
      std::array entries{
          multiply_add(rows.load(v), minus_w[K],
                       multiply_add(rows.load(w), minus_v[K], rows.load(a.column(j + K))))...};
      V total = rows.load(y);
      ((total = multiply_add(entries[K], weights[K], total)), ...);
      (rows.store(a.column(j + K), entries[K]), ...);
      rows.store(y, total);
      return entries;
    };
    update(pack_start<T>(j));
    for (Index i = pack_start<T>(j) + V::width; i < a.rows; i += V::width) {
      V along = V::load(u + i);
      auto entries = update(i);
      ((sums[K] = multiply_add(entries[K], along, sums[K])), ...);
    }
    ((y[j + K] += sums[K].sum()), ...);
  });
}

/// On the columns after `first`, from that row on: a −= x uᵀ, and then a −= tau v vᵀ a. The new row
/// `first` replaces u, and its product with the matrix is added to `image`.
template <class T>
PROXBASE_KERNEL void reflect_and_multiply(MatrixView<T> a, Index first, const T* x, T* u, T tau,
                                          const T* v, T* image) {
  using V = Pack<T>;
  in_column_bundles<T>(
      first + 1, a.cols, [&]<std::size_t... K>(Index j, std::index_sequence<K...>) {
        const auto pass = [&](const T* vector, auto factors, auto then) {
          for (Index i = pack_start<T>(first); i < a.rows; i += V::width) {
            const FullLanes<T> rows{i};
            std::array entries{
                multiply_add(rows.load(vector), factors[K], rows.load(a.column(j + K)))...};
            then(rows, entries);
            (rows.store(a.column(j + K), entries[K]), ...);
          }
        };
        std::array sums{(void(K), V(0))...};
        pass(x, std::array{V(-u[j + K])...}, [&](auto rows, auto entries) {
          ((sums[K] = multiply_add(entries[K], rows.load(v), sums[K])), ...);
        });
        std::array drops{-tau * sums[K].sum()...};
        std::array weights{V(u[j + K] = a(first, j + K) + drops[K])...};
        pass(v, std::array{V(drops[K])...}, [&](auto rows, auto entries) {
          V total = rows.load(image);
          ((total = multiply_add(entries[K], weights[K], total)), ...);
          rows.store(image, total);
        });
      });
}

/// Whether these entries overflow the L2 cache, where the single pass loses its lead over LAPACK
/// (benchmark rows "Tridiagonal reduction" and "Bidiagonal reduction").
template <class T>
bool is_for_lapack(Index entries) {
  constexpr Index kCacheBytes = 1'250'000;
  return lapack::kAvailable && entries * Index{sizeof(T)} > kCacheBytes;
}

}  // namespace detail

/// a = Q T Qᵀ, in place in the lower triangle. T is left on the diagonal and the subdiagonal.
template <class T>
void tridiagonalize(MatrixView<T> a, T* tau, T* work) {
  const Index n = a.rows;
  if (detail::is_for_lapack<T>(n * n / 2)) {
    lapack::run<T>(lapack::Routine::sytrd, 'L', n, a.data, a.stride, work, work + n, tau,
                   work + 2 * n, n * lapack::kBlockSize);
    return;
  }
  detail::clear_padding(a);
  for (Index j = 0; j < n; ++j) {
    for (Index i = detail::pack_start<T>(j); i < j; ++i) a(i, j) = a(j, i);
  }
  // The rank-2 update (v, w) is deferred to the pass that multiplies by the next reflector, u.
  std::fill_n(work, 4 * a.stride, 0);
  auto [v, w, u, y] = std::array{work, work + a.stride, work + 2 * a.stride, work + 3 * a.stride};
  for (Index j = 0; j < n; ++j) {
    axpy(n - j, -w[j], v + j, &a(j, j));
    axpy(n - j, -v[j], w + j, &a(j, j));
    const Index next = j + 1;
    const Index rest = n - next;
    if (rest == 0) break;
    tau[j] = make_reflector(rest, &a(next, j));
    std::copy_n(&a(next, j), rest, u + next);
    u[next] = 1;
    std::fill(y + detail::pack_start<T>(next), y + n, 0);
    detail::update_and_multiply(a, next, v, w, u, y);
    axpy(rest, -tau[j] / 2 * dot(rest, y + next, u + next), u + next, y + next);
    scale_into(rest, tau[j], y + next, y + next);
    // The rows above `next` are read no more, but must stay finite.
    std::fill(y + detail::pack_start<T>(next), y + next, 0);
    std::swap(v, u);
    std::swap(w, y);
  }
}

/// a = Q B Pᵀ, for a with no more columns than rows. B is left on the diagonal and the one above
/// it, and the reflectors of P in the rows.
template <class T>
void bidiagonalize(MatrixView<T> a, T* left_tau, T* right_tau, T* work) {
  const auto [m, n] = std::pair(a.rows, a.cols);
  if (detail::is_for_lapack<T>(m * n / 2)) {
    lapack::run<T>(lapack::Routine::gebrd, m, n, a.data, a.stride, work, work + n, left_tau,
                   right_tau, work + 2 * n, (m + n) * (lapack::kBlockSize - 1));
    return;
  }
  detail::clear_padding(a);
  // The update x uᵀ by a reflector of P is deferred to the pass for the next reflector of Q, v.
  std::fill_n(work, 4 * a.stride, 0);
  auto [x, u, v, image] =
      std::array{work, work + a.stride, work + 2 * a.stride, work + 3 * a.stride};
  for (Index j = 0; j < n; ++j) {
    axpy(m - j, -1, x + j, &a(j, j));
    left_tau[j] = make_reflector(m - j, &a(j, j));
    const Index next = j + 1;
    if (next == n) break;
    std::copy_n(&a(j, j), m - j, v + j);
    v[j] = 1;
    std::fill(image + detail::pack_start<T>(j), image + m, 0);
    detail::reflect_and_multiply(a, j, x, u, left_tau[j], v, image);
    x[j] = v[j] = 0;

    // The reflector is the row with its first entry shifted, rescaled. So its product with the
    // matrix follows from that of the row, without another pass.
    const T head = u[next];
    right_tau[j] = make_reflector(n - next, u + next);
    for (Index k = next; k < n; ++k) a(j, k) = u[k];
    axpy(m - next, -u[next], &a(next, next), image + next);
    scale_into(m - next, right_tau[j] == 0 ? 0 : right_tau[j] / (head - u[next]), image + next,
               x + next);
  }
}

}  // namespace proxbase::linalg::householder
