#pragma once

#include "proxbase/linalg/dense/products.hpp"
#include "proxbase/linalg/dense/vectors.hpp"

namespace proxbase::linalg {

/// The thin factors Q R of a matrix that gains and loses columns of length 1, at the cost of a few
/// products with Q for each.
class UpdatedQR {
 public:
  /// Leaves it empty, with room for `capacity` columns of `rows` entries.
  void reserve(Index rows, Index capacity) {
    arena_.lay_out([&] {
      q_ = arena_.matrix<double>(rows, capacity);
      rt_ = arena_.matrix<double>(capacity, capacity);
      correction_ = arena_.array<double>(capacity);
    });
    size_ = 0;
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool is_full() const { return size_ == q_.cols; }

  /// Keeps the first columns.
  void truncate(Index size) { size_ = size; }

  /// c = Qᵀv
  void coordinates(const double* v, double* c) const {
    if (size_ > 0) multiply_vector(c, transposed(q_.columns(0, size_)), v);
  }

  /// v −= Q c
  void subtract(const double* c, double* v) const {
    if (size_ > 0) multiply_vector(v, q_.columns(0, size_), c, -1, 1);
  }

  /// Splits a vector of length 1 into Q c and a remainder, which replaces it. Returns the length of
  /// that remainder.
  double split(double* v, double* c) const {
    coordinates(v, c);
    subtract(c, v);
    const double squares = dot(q_.rows, v, v);
    if (squares > 0.5) return std::sqrt(squares);
    // What is left after cancellation is orthogonal to Q only after a second pass.
    coordinates(v, correction_);
    subtract(correction_, v);
    axpy(size_, 1, correction_, c);
    return std::sqrt(dot(q_.rows, v, v));
  }

  /// Adds a last column, as `split` has left it.
  void append(const double* remainder, const double* c, double length) {
    scale_into(q_.rows, 1 / length, remainder, q_.column(size_));
    for (Index i = 0; i < size_; ++i) rt_(size_, i) = c[i];
    rt_(size_, size_) = length;
    ++size_;
  }

  /// Removes a column. Rotations clear the entries that this leaves below the diagonal of R.
  void remove(Index j) {
    for (Index i = 0; i < size_; ++i) {
      double* const row = rt_.column(i);
      const Index first = std::max(i, j + 1);
      std::copy(row + first, row + size_, row + first - 1);
    }
    --size_;
    for (Index i = j; i < size_; ++i) {
      const double radius = std::sqrt(rt_(i, i) * rt_(i, i) + rt_(i, i + 1) * rt_(i, i + 1));
      const double c = rt_(i, i) / radius;
      const double s = rt_(i, i + 1) / radius;
      rotate(size_ - i, c, s, &rt_(i, i), &rt_(i, i + 1));
      rotate(q_.rows, c, s, q_.column(i), q_.column(i + 1));
    }
  }

  /// c = R⁻¹c
  void solve(double* c) const {
    for (Index i = size_ - 1; i >= 0; --i) {
      const double* const row = rt_.column(i);
      c[i] = (c[i] - dot(size_ - i - 1, row + i + 1, c + i + 1)) / row[i];
    }
  }

  /// c = R⁻ᵀc
  void solve_transposed(double* c) const {
    for (Index i = 0; i < size_; ++i) {
      const double* const row = rt_.column(i);
      c[i] /= row[i];
      axpy(size_ - i - 1, -c[i], row + i + 1, c + i + 1);
    }
  }

 private:
  PROXBASE_KERNEL static void rotate(Index n, double c, double s, double* x, double* y) {
    for_each_pack<double>(n, [=](auto lanes) {
      const auto [a, b] = std::pair(lanes.load(x), lanes.load(y));
      lanes.store(x, multiply_add(a, c, b * s));
      lanes.store(y, multiply_add(b, c, a * -s));
    });
  }

  Arena arena_;
  MatrixView<double> q_;
  /// Rᵀ, so that the rows of R, which rotations combine, are contiguous.
  MatrixView<double> rt_;
  double* correction_ = nullptr;
  Index size_ = 0;
};

}  // namespace proxbase::linalg
