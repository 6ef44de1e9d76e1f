#pragma once

#include <Eigen/SVD>
#include <complex>

#include "proxbase/linalg/dense/householder.hpp"

namespace proxbase::linalg {

/// The thin singular value decomposition U Σ Vᴴ of a finite complex matrix in column-major order,
/// with no more columns than rows. LAPACK reduces it to a real bidiagonal matrix, and only the
/// vectors that a result needs are transformed back.
template <Precision T>
class ComplexSVD {
 public:
  using Complex = std::complex<T>;

  ComplexSVD(Index rows, Index cols, const Workspace& workspace)
      : m_(rows),
        n_(cols),
        has_qr_(2 * m_ >= 3 * n_),
        work_size_(std::max(householder::work_size(m_, n_), n_ * (3 * n_ + 4))) {
    lapack::check_size(work_size_);
    const auto lay_out = [&](Complex* base) {
      Index used = 0;
      const auto take = [&]<class U>(U*& array, Index count) {
        if (base) array = reinterpret_cast<U*>(base + used);
        used += 1 + count * Index{sizeof(U)} / Index{sizeof(Complex)};
      };
      for (Complex** tall : {&a_, &u_}) take(*tall, m_ * n_);
      for (Complex** square : {&triangle_, &v_}) take(*square, n_ * n_);
      for (Complex** tau : {&qr_tau_, &left_tau_, &right_tau_}) take(*tau, n_);
      for (T** square : {&left_, &right_}) take(*square, n_ * n_);
      for (T** diagonal : {&d_, &e_}) take(*diagonal, n_);
      take(work_, work_size_);
      take(integers_, 8 * n_);
      return used;
    };
    lay_out(workspace.take<Complex>(lay_out(nullptr)));
  }

  /// Where the caller writes the matrix. `compute` overwrites it.
  [[nodiscard]] Complex* matrix() const { return a_; }

  std::span<const T> compute(bool with_vectors) {
    if constexpr (lapack::kAvailable) {
      const T scale = normalizer<T>(as_real(a_));
      if (scale != 1) copy(as_real(a_), as_real(a_), scale);
      bidiagonalize();
      lapack::run<T>(Routine::bdsdc, 'U', with_vectors ? 'I' : 'N', n_, d_, e_, left_, n_, right_,
                     n_, work_, integers_, work_, integers_);
      scale_into<T>(n_, 1 / scale, d_, d_);
    } else {
      const Eigen::JacobiSVD<Matrix> svd(mapped(a_, m_, n_),
                                         Eigen::ComputeThinU | Eigen::ComputeThinV);
      std::ranges::copy(svd.singularValues(), d_);
      mapped(u_, m_, n_) = svd.matrixU();
      mapped(v_, n_, n_) = svd.matrixV();
    }
    return {d_, static_cast<std::size_t>(n_)};
  }

  /// U core Vᴴ, for a real square `core`.
  const Complex* rebuilt(MatrixView<const T> core) {
    if constexpr (lapack::kAvailable) {
      Index used = n_;
      while (used > 1 && core.map().col(used - 1).isZero(0)) --used;
      transform_back(core.columns(0, used));
      const std::array<Complex, 2> one_and_zero{1, 0};
      lapack::call<T>(Routine::complex_gemm, 'N', 'C', m_, n_, used, &one_and_zero[0], u_, m_, v_,
                      n_, &one_and_zero[1], a_, m_);
    } else {
      multiply<T>(as_real(a_), as_real(u_), core);
      std::copy_n(a_, m_ * n_, u_);
      mapped(a_, m_, n_).noalias() = mapped(u_, m_, n_) * mapped(v_, n_, n_).adjoint();
    }
    return a_;
  }

 private:
  using Routine = lapack::Routine;
  using Matrix = Eigen::MatrixX<Complex>;

  static Eigen::Map<Matrix> mapped(Complex* entries, Index rows, Index cols) {
    return {entries, rows, cols};
  }

  [[nodiscard]] MatrixView<T> as_real(Complex* tall) const {
    return {reinterpret_cast<T*>(tall), 2 * m_, n_};
  }

  /// The matrix that is bidiagonalized: if it is much taller than wide, its triangular factor.
  [[nodiscard]] MatrixView<Complex> reduced() const {
    return has_qr_ ? MatrixView<Complex>{triangle_, n_, n_} : MatrixView<Complex>{a_, m_, n_};
  }

  void bidiagonalize() {
    const MatrixView<Complex> b = reduced();
    if (has_qr_) {
      lapack::run<T>(Routine::complex_geqrf, m_, n_, a_, m_, qr_tau_, work_, work_size_);
      set_zero(b);
      for (Index j = 0; j < n_; ++j) std::copy_n(a_ + j * m_, j + 1, b.column(j));
    }
    lapack::run<T>(Routine::complex_gebrd, b.rows, n_, b.data, b.stride, d_, e_, left_tau_,
                   right_tau_, work_, work_size_);
  }

  /// Writes U times some leading columns of the core, and as many columns of V.
  void transform_back(MatrixView<const T> core) {
    const Index used = core.cols;
    const MatrixView<T> weighted{reinterpret_cast<T*>(work_), n_, used};
    multiply<T>(weighted, MatrixView<T>{left_, n_, n_}, core);
    std::fill_n(u_, m_ * used, 0);
    for_each_entry(n_, used, false, [&](Index i, Index j) {
      u_[i + j * m_] = weighted(i, j);
      v_[i + j * n_] = right_[j + i * n_];
    });
    const MatrixView<Complex> b = reduced();
    lapack::run<T>(Routine::complex_unmbr, 'P', 'L', 'N', n_, used, b.rows, b.data, b.stride,
                   right_tau_, v_, n_, work_, work_size_);
    lapack::run<T>(Routine::complex_unmbr, 'Q', 'L', 'N', b.rows, used, n_, b.data, b.stride,
                   left_tau_, u_, m_, work_, work_size_);
    if (has_qr_) {
      lapack::run<T>(Routine::complex_unmqr, 'L', 'N', m_, used, n_, a_, m_, qr_tau_, u_, m_, work_,
                     work_size_);
    }
  }

  Index m_;
  Index n_;
  bool has_qr_;
  Index work_size_;
  Complex* a_ = nullptr;
  Complex* triangle_ = nullptr;
  Complex* u_ = nullptr;
  Complex* v_ = nullptr;
  Complex* qr_tau_ = nullptr;
  Complex* left_tau_ = nullptr;
  Complex* right_tau_ = nullptr;
  Complex* work_ = nullptr;
  // The bidiagonal matrix and its vectors, of which the right ones are rows.
  T* d_ = nullptr;
  T* e_ = nullptr;
  T* left_ = nullptr;
  T* right_ = nullptr;
  lapack::IntegerSlot* integers_ = nullptr;
};

}  // namespace proxbase::linalg
