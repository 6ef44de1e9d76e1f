#pragma once

#include <numeric>

#include "proxbase/linalg/dense/reductions.hpp"
#include "proxbase/linalg/dense/tridiagonal.hpp"

namespace proxbase::linalg {

/// (a + aᵀ) / 2 = V diag(values) Vᵀ, with the values descending. It goes in three steps, so that
/// only what is needed is computed: `reduce`, `values`, `write_vectors`.
template <Precision T>
class SymmetricEigen {
 public:
  /// Reserves the memory for matrices up to this size.
  void reserve(Index n) {
    tridiagonal_.reserve(n);
    arena_.lay_out([&] {
      reduced_ = arena_.matrix<T>(n, n);
      tau_ = arena_.array<T>(n);
      values_ = arena_.array<T>(n);
      leading_ = arena_.array<Index>(n);
      work_ = arena_.array<T>(householder::work_size(n, n));
    });
  }

  /// Reduces a to tridiagonal form. Throws, naming `who`, if it is not finite.
  PROXBASE_NOINLINE void reduce(MatrixView<const T> a, std::string_view who = "proxbase") {
    reserve(a.rows);
    scale_ = normalizer(a, who);
    copy_symmetric_part(reduced_, a, static_cast<T>(scale_));
    householder::tridiagonalize(reduced_, tau_, work_);
    tridiagonal_.assign([&](Index i) { return reduced_(i, i); },
                        [&](Index i) { return reduced_(i + 1, i); });
  }

  /// At least the magnitude of every eigenvalue, and at most three times the largest.
  [[nodiscard]] double norm() const { return tridiagonal_.norm() / scale_; }

  /// The number of eigenvalues above `level`, in O(n).
  [[nodiscard]] Index count_above(double level) const {
    return tridiagonal_.count_above(level * scale_);
  }

  /// The `count` largest eigenvalues.
  std::span<const T> values(Index count) {
    std::ranges::transform(tridiagonal_.values(count), values_,
                           [&](double value) { return static_cast<T>(value / scale_); });
    return {values_, static_cast<std::size_t>(count)};
  }

  /// Writes the eigenvectors at the ascending positions `chosen`. Call `values` first.
  PROXBASE_NOINLINE void write_vectors(std::span<const Index> chosen, MatrixView<T> out) {
    if (out.cols == 0) return;
    tridiagonal_.write_vectors(chosen, out);
    const Index rest = out.rows - 1;
    householder::apply(reduced_.block(1, 0, rest, rest), tau_, out.block(1, 0, rest, out.cols),
                       work_);
  }

  /// Writes as many of the leading eigenvectors as `out` has columns.
  void write_vectors(MatrixView<T> out) {
    std::iota(leading_, leading_ + out.cols, 0);
    write_vectors({leading_, static_cast<std::size_t>(out.cols)}, out);
  }

  /// All three steps: writes V, which may replace a, and returns the values.
  std::span<const T> compute(MatrixView<const T> a, MatrixView<T> vectors) {
    reduce(a);
    const std::span<const T> all = values(a.rows);
    write_vectors(vectors);
    return all;
  }

 private:
  Tridiagonal tridiagonal_;
  Arena arena_;
  MatrixView<T> reduced_;
  T* tau_ = nullptr;
  T* values_ = nullptr;
  Index* leading_ = nullptr;
  T* work_ = nullptr;
  double scale_ = 1;
};

}  // namespace proxbase::linalg
