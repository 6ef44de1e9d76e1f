#pragma once

#include "proxbase/core/array/made_once.hpp"
#include "proxbase/linalg/dense/products.hpp"
#include "proxbase/linalg/operators/in_double.hpp"
#include "proxbase/linalg/partial/largest_eigenvalue.hpp"

namespace proxbase {

/// The map Θ ↦ A Θ B for symmetric A and B, which it borrows: the matrix A ⊗ B, never formed.
class Kronecker {
 public:
  using Matrix = linalg::MatrixView<const double>;
  using Argument = Widened;

  Kronecker(Matrix A, Matrix B) : A_(A), B_(B), holds_floats_(holds_floats(A) && holds_floats(B)) {}

  [[nodiscard]] Index size() const { return A_.rows * B_.rows; }

  /// The entry of A ⊗ B at two flat indices of Θ.
  double operator()(Index i, Index j) const {
    const Index q = B_.rows;
    return A_(i / q, j / q) * B_(i % q, j % q);
  }

  [[nodiscard]] double norm() const { return norm_of(A_) * norm_of(B_); }

  /// Writes A Θ B in C order, which is B Θᵀ A in the column-major terms of the products.
  PROXBASE_NOINLINE void multiply(const Argument& theta, double* out) const {
    const auto [p, q] = std::pair(A_.rows, B_.rows);
    if (!theta.indices) {
      return theta.single && holds_floats_ ? multiply_in_single(theta.data, out)
                                           : multiply_whole(A_, B_, theta.data, out);
    }
    // Only the rows of Θ with a stored entry count, and the same columns of A.
    const linalg::MatrixView<double> half{half_.take<double>(size()), q, p};
    const linalg::MatrixView<double> chosen{chosen_.take<double>(p * p), p, p};
    auto* const place = indices_.take<Index>(p);
    std::fill_n(place, p, -1);
    Index used = 0;
    for (Index e = 0; e < theta.size; ++e) {
      const Index row = theta.indices[e] / q;
      if (place[row] < 0) {
        std::copy_n(A_.column(row), p, chosen.column(used));
        std::fill_n(half.column(used), q, 0);
        place[row] = used++;
      }
      linalg::axpy<double>(q, theta[e], B_.column(theta.indices[e] % q), half.column(place[row]));
    }
    linalg::multiply<double>({out, q, p}, half.columns(0, used),
                             linalg::transposed(chosen.columns(0, used)));
  }

  /// Writes the entries of A Θ B at some flat indices: one by one, or from the whole product if
  /// that is cheaper.
  PROXBASE_NOINLINE void multiply_at(const Argument& theta, std::span<const Index> wanted,
                                     double* out) const {
    const auto [p, q] = std::pair(A_.rows, B_.rows);
    // A term of a whole product is this much cheaper than one on its own.
    const double speedup = theta.indices ? 32 : 4;
    const double whole = static_cast<double>(size()) *
                         static_cast<double>(theta.indices ? 8 + std::min(p, theta.size) : p + q);
    if (speedup * static_cast<double>(wanted.size()) * static_cast<double>(theta.size) > whole) {
      auto* const all = all_.take<double>(size());
      multiply(theta, all);
      std::ranges::transform(wanted, out, [&](Index i) { return all[i]; });
      return;
    }
    auto* const rows = indices_.take<Index>(theta.indices ? theta.size : 0);
    for (Index e = 0; theta.indices && e < theta.size; ++e) rows[e] = theta.indices[e] / q;
    std::ranges::transform(wanted, out, [&](Index i) {
      const double* const a = A_.column(i / q);
      const double* const b = B_.column(i % q);
      double sum = 0;
      if (theta.indices) {
        for (Index e = 0; e < theta.size; ++e)
          sum += a[rows[e]] * theta[e] * b[theta.indices[e] - rows[e] * q];
      } else {
        for (Index row = 0; row < p; ++row) sum += a[row] * linalg::dot(q, theta.data + row * q, b);
      }
      return sum;
    });
  }

 private:
  using Floats = std::pair<Eigen::MatrixXf, Eigen::MatrixXf>;

  /// Whether single precision loses nothing of a matrix, and has room for two products with such.
  static bool holds_floats(Matrix matrix) {
    constexpr double kRoom = 1e7;
    const double largest = linalg::largest_magnitude(matrix);
    return largest > 1 / kRoom && largest < kRoom &&
           matrix.map() == matrix.map().cast<float>().cast<double>();
  }

  template <class T>
  void multiply_whole(linalg::MatrixView<const T> A, linalg::MatrixView<const T> B, const T* theta,
                      T* out) const {
    const linalg::MatrixView<T> half{half_.take<T>(size()), B.rows, A.rows};
    linalg::multiply<T>(half, B, linalg::MatrixView<const T>{theta, B.rows, A.rows});
    linalg::multiply<T>({out, B.rows, A.rows}, half, A);
  }

  void multiply_in_single(const double* theta, double* out) const {
    const auto& [A, B] =
        floats_.get([&] { return Floats{A_.map().cast<float>(), B_.map().cast<float>()}; });
    auto* const narrow = narrow_.take<float>(size());
    std::copy_n(theta, size(), narrow);
    multiply_whole<float>({A.data(), A.rows(), A.cols()}, {B.data(), B.rows(), B.cols()}, narrow,
                          narrow);
    std::copy_n(narrow, size(), out);
  }

  static double norm_of(Matrix matrix) {
    return largest_eigenvalue(matrix.rows, [&](const double* v, double* out) {
      linalg::multiply_vector<double>(out, matrix, v);
    });
  }

  Matrix A_;
  Matrix B_;
  bool holds_floats_;
  MadeOnce<Floats> floats_;
  Workspace narrow_;
  Workspace half_;
  Workspace chosen_;
  Workspace all_;
  Workspace indices_;
};

}  // namespace proxbase
