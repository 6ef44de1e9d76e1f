#pragma once

#include "proxbase/linalg/dense/householder.hpp"

namespace proxbase::linalg {

/// a = Q R, for a finite matrix with no more columns than rows.
template <Precision T>
class QR {
 public:
  /// Reserves the memory for matrices up to this size.
  void reserve(Index rows, Index cols) {
    lapack::check_size(householder::work_size(rows, cols));
    arena_.lay_out([&] {
      factors_ = arena_.matrix<T>(rows, cols);
      tau_ = arena_.array<T>(cols);
      work_ = arena_.array<T>(householder::work_size(rows, cols));
    });
  }

  void compute(Operand<T> a) {
    reserve(a.rows(), a.cols());
    scale_ = normalizer(a.stored);
    copy(factors_, a, scale_);
    householder::triangularize(factors_, tau_, work_);
  }

  /// Writes the square matrix R.
  void write_r(MatrixView<T> r) const {
    set_zero(r);
    for (Index j = 0; j < r.cols; ++j)
      scale_into(j + 1, 1 / scale_, factors_.column(j), r.column(j));
  }

  /// Writes the orthonormal columns of Q, as many as a has.
  void write_q(MatrixView<T> q) const {
    set_zero(q);
    for (Index j = 0; j < q.cols; ++j) q(j, j) = 1;
    householder::apply(factors_, tau_, q, work_, /*is_identity=*/true);
  }

  /// c = Q c with the square Q, for c with no more columns than a.
  void apply_q(MatrixView<T> c) const { householder::apply(factors_, tau_, c, work_); }

 private:
  Arena arena_;
  MatrixView<T> factors_;
  T* tau_ = nullptr;
  T* work_ = nullptr;
  T scale_ = 1;
};

}  // namespace proxbase::linalg
