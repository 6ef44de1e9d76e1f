#pragma once

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/solvers/detail/linear_model.hpp"

namespace proxbase::solvers {

/// The factor L of a matrix L Lᵀ that gains and loses rows and columns, at O(n²) for each.
class UpdatedCholesky {
 public:
  [[nodiscard]] Index size() const { return size_; }

  void clear() { size_ = 0; }

  /// Factorizes a whole matrix at once, which is several times quicker than row by row. It is left
  /// empty if the matrix is not positive definite.
  void compute(const Matrix& a) {
    clear();
    linalg::Cholesky<double> whole;
    if (!whole.compute({a.data(), a.rows(), a.rows()})) return;
    reserve(a.rows());
    size_ = a.rows();
    factor_.topLeftCorner(size_, size_).triangularView<Eigen::Lower>() = whole.factor().map();
  }

  /// Adds a last row, and spoils the argument. If the matrix is then not positive definite, its
  /// last entry is raised: a little if it is singular, and to `scale` if it is indefinite.
  void append(Vector& row, double corner, double scale) {
    reserve(size_ + 1);
    solve_lower(row.data());
    const double pivot = corner - row.head(size_).squaredNorm();
    factor_.row(size_).head(size_) = row.head(size_);
    factor_(size_, size_) = std::sqrt(pivot < -1e-6 * scale ? scale : max(pivot, kDamping * scale));
    ++size_;
  }

  /// Removes a row and its column. Rotations fold that column of L into those after it.
  void remove(Index k) {
    spike_ = factor().col(k);
    for (Index j = 0; j < k; ++j)
      std::copy(&factor_(k, j) + 1, &factor_(0, j) + size_, &factor_(k, j));
    for (Index j = k + 1; j < size_; ++j) {
      const double radius = std::sqrt(factor_(j, j) * factor_(j, j) + spike_[j] * spike_[j]);
      const double c = factor_(j, j) / radius;
      const double s = spike_[j] / radius;
      const double* const from = &factor_(j, j);
      double* const to = &factor_(j - 1, j - 1);
      double* const spike = &spike_[j];
      for_each_pack<double>(size_ - j, [=](auto lanes) {
        const auto [a, b] = std::pair(lanes.load(from), lanes.load(spike));
        lanes.store(to, multiply_add(a, c, b * s));
        lanes.store(spike, multiply_add(b, c, a * -s));
      });
    }
    --size_;
  }

  /// v = (L Lᵀ)⁻¹ v
  void solve(Vector& v) const {
    solve_lower(v.data());
    factor().transpose().triangularView<Eigen::Upper>().solveInPlace(v);
  }

  /// The part of a diagonal entry that is added to it, so that the rounding of a Gram matrix leaves
  /// it positive definite.
  static constexpr double kDamping = 1e-13;

 private:
  [[nodiscard]] Eigen::Block<const Matrix> factor() const {
    return factor_.topLeftCorner(size_, size_);
  }

  void reserve(Index size) {
    if (size <= factor_.rows()) return;
    const Index room = size * 3 / 2 / 16 * 16 + 40;
    Matrix larger(room, room);
    larger.topLeftCorner(size_, size_).triangularView<Eigen::Lower>() = factor();
    factor_.swap(larger);
  }

  void solve_lower(double* v) const {
    factor().triangularView<Eigen::Lower>().solveInPlace(Vector::Map(v, size_));
  }

  Matrix factor_;
  Index size_ = 0;
  Vector spike_;
};

}  // namespace proxbase::solvers
