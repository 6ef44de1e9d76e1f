#pragma once

#include <Eigen/SVD>
#include <complex>

#include "proxbase/linalg/dense/products.hpp"

namespace proxbase::linalg {

/// The thin singular value decomposition U Σ Vᴴ of a finite complex matrix in column-major order.
template <Precision T>
class ComplexSVD {
 public:
  using Complex = std::complex<T>;

  ComplexSVD(Index rows, Index cols, const Workspace& workspace)
      : m_(rows), n_(cols), k_(std::min(rows, cols)) {
    const Index longer = std::max(m_, n_);
    // The sizes that LAPACK documents, with room for its blocked routines.
    work_size_ = k_ * (2 * k_ + 3) + longer + 2 * lapack::kBlockSize * (longer + k_);
    const Index real_size = k_ * std::max(5 * k_ + 7, 2 * longer + 2 * k_ + 1);
    lapack::check_size(std::max(work_size_, real_size));
    a_ =
        workspace.take<Complex>(m_ * n_ + (m_ + n_) * k_ + work_size_ + real_size / 2 + 6 * k_ + 2);
    u_ = a_ + m_ * n_;
    vh_ = u_ + m_ * k_;
    work_ = vh_ + k_ * n_;
    values_ = reinterpret_cast<T*>(work_ + work_size_);
    real_work_ = values_ + k_;
    integer_work_ = reinterpret_cast<lapack::IntegerSlot*>(real_work_ + real_size);
  }

  /// Where the caller writes the matrix. `compute` overwrites it.
  [[nodiscard]] Complex* matrix() const { return a_; }

  std::span<const T> compute(bool with_vectors) {
    if constexpr (lapack::kAvailable) {
      lapack::run<T>(lapack::Routine::complex_gesdd, with_vectors ? 'S' : 'N', m_, n_, a_, m_,
                     values_, u_, m_, vh_, k_, work_, work_size_, real_work_, integer_work_);
    } else {
      const Eigen::JacobiSVD<Matrix> svd(mapped(a_, m_, n_),
                                         Eigen::ComputeThinU | Eigen::ComputeThinV);
      std::ranges::copy(svd.singularValues(), values_);
      mapped(u_, m_, k_) = svd.matrixU();
      mapped(vh_, k_, n_) = svd.matrixV().adjoint();
    }
    return {values_, static_cast<std::size_t>(k_)};
  }

  /// U core Vᴴ, for a real square `core`.
  const Complex* rebuilt(MatrixView<const T> core) {
    const auto as_real = [&](Complex* entries) {
      return MatrixView<T>{reinterpret_cast<T*>(entries), 2 * m_, k_};
    };
    multiply<T>(as_real(a_), as_real(u_), core);
    std::copy_n(a_, m_ * k_, u_);
    if constexpr (lapack::kAvailable) {
      const std::array<Complex, 2> one_and_zero{1, 0};
      lapack::call<T>(lapack::Routine::complex_gemm, 'N', 'N', m_, n_, k_, &one_and_zero[0], u_, m_,
                      vh_, k_, &one_and_zero[1], a_, m_);
    } else {
      mapped(a_, m_, n_).noalias() = mapped(u_, m_, k_) * mapped(vh_, k_, n_);
    }
    return a_;
  }

 private:
  using Matrix = Eigen::MatrixX<Complex>;
  static Eigen::Map<Matrix> mapped(Complex* entries, Index rows, Index cols) {
    return {entries, rows, cols};
  }

  Index m_;
  Index n_;
  Index k_;
  Index work_size_;
  Complex* a_;
  Complex* u_;
  Complex* vh_;
  Complex* work_;
  T* values_;
  T* real_work_;
  lapack::IntegerSlot* integer_work_;
};

}  // namespace proxbase::linalg
