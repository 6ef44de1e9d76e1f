#pragma once

#include "proxbase/linalg/dense/bisection.hpp"
#include "proxbase/linalg/dense/divide_and_conquer.hpp"
#include "proxbase/linalg/dense/qr.hpp"
#include "proxbase/linalg/dense/reductions.hpp"

namespace proxbase::linalg {

/// The thin singular value decomposition a = U diag(values) Vᵀ, with the values descending. Only
/// the vectors that are asked for are transformed back.
template <Precision T>
class SVD {
 public:
  /// Reserves the memory for matrices of this size or its transpose.
  void reserve(Index rows, Index cols) {
    const auto [n, m] = std::pair<Index, Index>(std::minmax(rows, cols));
    lapack::check_size(std::max(divide_work_size(n), householder::work_size(m, n)));
    has_qr_ = n > kSmall && 2 * m >= 3 * n;
    if (has_qr_) qr_.reserve(m, n);
    lay_out(has_qr_ ? n : m, n);
  }

  /// Reserves the memory for all matrices with at most these many rows and columns, rows ≥ cols.
  void reserve_up_to(Index rows, Index cols) {
    qr_.reserve(rows, cols);
    lay_out(rows, cols);
  }

  /// Returns the values. Throws, naming `who`, if the matrix is not finite.
  std::span<const T> compute(Operand<T> a, std::string_view who = "proxbase") {
    reduce(a, who);
    diagonalize();
    return unscaled_values();
  }

  /// Returns the values alone, after which no vectors may be asked for.
  std::span<const T> compute_values(Operand<T> a, std::string_view who = "proxbase") {
    reduce(a, who);
    read_bidiagonal();
    const Index n = reduced_.cols;
    if (n <= kTooSmallToBisect) {
      implicit_qr::diagonalize_bidiagonal(n, d_, e_, {}, {});
      return unscaled_values();
    }
    // The Golub–Kahan matrix has a zero diagonal and d₀, e₀, d₁, ... beside it. Its eigenvalues are
    // ± the singular values.
    bisection_.assign(
        2 * n, [](Index /*row*/) { return 0.0; },
        [&](Index i) { return i % 2 == 0 ? d_[i / 2] : e_[i / 2]; });
    bisection_.write_largest(n, d_);
    for (Index i = 0; i < n; ++i) d_[i] = max(d_[i], 0);
    return unscaled_values();
  }

  /// Write the chosen columns of U, or of V; by default as many of the leading ones as `out` has.
  void write_u(MatrixView<T> out, std::span<const Index> chosen = {}) {
    is_wide_ ? write_short(out, chosen) : write_long(out, chosen);
  }
  void write_v(MatrixView<T> out, std::span<const Index> chosen = {}) {
    is_wide_ ? write_long(out, chosen) : write_short(out, chosen);
  }

 private:
  /// Up to this size the QR iteration finds the vectors (benchmark row "Singular vectors").
  static constexpr Index kSmall = 48;

  /// Up to this size it also finds the values alone (benchmark row "Singular values").
  static constexpr Index kTooSmallToBisect = 16;

  static Index divide_work_size(Index n) { return n * (3 * n + 4); }

  void lay_out(Index m, Index n) {
    bisection_.reserve(2 * n);
    if (!lapack::kAvailable && n > kSmall) halves_.reserve(n);
    arena_.lay_out([&] {
      reduced_ = arena_.matrix<T>(m, n);
      row_reflectors_ = arena_.matrix<T>(n, n);
      for (T** array : {&left_tau_, &right_tau_, &values_}) *array = arena_.array<T>(n);
      for (double** array : {&d_, &e_}) *array = arena_.array<double>(n + Bisection::kBatch);
      for (auto* vectors : {&left_, &right_}) *vectors = arena_.matrix<double>(n, n);
      work_ = arena_.array<T>(householder::work_size(m, n));
      divide_work_ = arena_.array<double>(divide_work_size(n));
      integers_ = arena_.array<lapack::IntegerSlot>(8 * n);
    });
  }

  /// Bidiagonalizes a or aᵀ, whichever is tall; if it is much taller, its triangular factor.
  PROXBASE_NOINLINE void reduce(Operand<T> a, std::string_view who) {
    reserve(a.rows(), a.cols());
    scale_ = normalizer(a.stored, who);
    is_wide_ = a.rows() < a.cols();
    const Operand<T> tall = is_wide_ ? transposed(a) : a;
    if (has_qr_) {
      qr_.compute(tall);
      qr_.write_r(reduced_);
    }
    copy(reduced_, has_qr_ ? reduced_ : tall, scale_);
    householder::bidiagonalize(reduced_, left_tau_, right_tau_, work_);
  }

  void read_bidiagonal() {
    for (Index i = 0; i < reduced_.cols; ++i) {
      d_[i] = reduced_(i, i);
      e_[i] = i + 1 < reduced_.cols ? reduced_(i, i + 1) : 0;
    }
  }

  bool by_lapack() {
    const Index n = reduced_.cols;
    const bool converged = lapack::attempt<double>(
        lapack::Routine::bdsdc, 'U', 'I', n, d_, e_, left_.data, left_.stride, right_.data,
        right_.stride, divide_work_, integers_, divide_work_, integers_);
    for_each_entry(n, n, true, [v = right_](Index i, Index j) { std::swap(v(i, j), v(j, i)); });
    return converged;
  }

  PROXBASE_NOINLINE void diagonalize() {
    const Index n = reduced_.cols;
    if (lapack::kAvailable && n > kSmall) {
      read_bidiagonal();
      if (by_lapack()) return;
    }
    read_bidiagonal();
    set_identity(left_);
    set_identity(right_);
    if constexpr (!lapack::kAvailable) {
      if (n > kSmall) return halves_.diagonalize(n, d_, e_, left_, right_);
    }
    implicit_qr::diagonalize_bidiagonal(n, d_, e_, left_, right_);
  }

  std::span<const T> unscaled_values() {
    for (Index i = 0; i < reduced_.cols; ++i) values_[i] = static_cast<T>(d_[i] / scale_);
    return {values_, static_cast<std::size_t>(reduced_.cols)};
  }

  static void gather(MatrixView<double> vectors, std::span<const Index> chosen, MatrixView<T> out) {
    for (Index j = 0; j < out.cols; ++j)
      std::copy_n(vectors.column(chosen.empty() ? j : chosen[j]), vectors.rows, out.column(j));
  }

  PROXBASE_NOINLINE void write_long(MatrixView<T> out, std::span<const Index> chosen) {
    set_zero(out);
    gather(left_, chosen, out);
    householder::apply(reduced_, left_tau_, out.block(0, 0, reduced_.rows, out.cols), work_);
    if (has_qr_) qr_.apply_q(out);
  }

  PROXBASE_NOINLINE void write_short(MatrixView<T> out, std::span<const Index> chosen) {
    if (out.cols == 0) return;
    gather(right_, chosen, out);
    const Index rest = out.rows - 1;
    const MatrixView<T> reflectors = row_reflectors_.block(0, 0, rest, rest);
    copy(reflectors, transposed(reduced_.block(0, 1, rest, rest)));
    householder::apply(reflectors, right_tau_, out.block(1, 0, rest, out.cols), work_);
  }

  QR<T> qr_;
  Bisection bisection_;
  DivideAndConquer halves_;
  Arena arena_;
  MatrixView<T> reduced_;
  MatrixView<T> row_reflectors_;
  T* left_tau_ = nullptr;
  T* right_tau_ = nullptr;
  T* values_ = nullptr;
  T* work_ = nullptr;
  // The bidiagonal matrix and its vectors, in double precision.
  double* d_ = nullptr;
  double* e_ = nullptr;
  MatrixView<double> left_;
  MatrixView<double> right_;
  double* divide_work_ = nullptr;
  lapack::IntegerSlot* integers_ = nullptr;
  T scale_ = 1;
  bool is_wide_ = false;
  bool has_qr_ = false;
};

}  // namespace proxbase::linalg
