#pragma once

#include "proxbase/core/parallel/function_ref.hpp"
#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/linalg/dense/vectors.hpp"
#include "proxbase/linalg/sparse/elimination.hpp"

namespace proxbase::linalg {

/// L D Lᵀ for a multiple of a sparse symmetric matrix plus a diagonal one.
///
/// Eigen's sparse factorization allocates at each call, and takes a dense corner entry by entry.
/// This one hands that corner to the dense Cholesky.
class SparseCholesky {
 public:
  /// Factors `factor` times the matrix, plus `shift(d)` at each diagonal entry d. Returns whether
  /// that is positive definite. If it is not, no other method may be called.
  [[nodiscard]] PROXBASE_NOINLINE bool compute(const Elimination& system, double factor,
                                               FunctionRef<double(double)> shift) {
    const Index n = system.size();
    const Index split = system.dense_from();
    const Elimination::Lists& columns = system.columns();
    values_.resize(columns.indices.size());
    pivots_.resize(split);
    diagonal_.resize(n);
    column_.assign(n, 0);
    next_.assign(columns.starts.begin(), columns.starts.end());
    corner_.resize((n - split) * (n - split));
    const MatrixView<double> corner{corner_.data(), n - split, n - split};

    for (Index j = 0; j < n; ++j) {
      if (j % 256 == 0) poll_interrupt();
      for (SparseMatrix::InnerIterator entry(system.matrix(), j); entry; ++entry) {
        if (entry.row() > j) column_[entry.row()] = factor * entry.value();
      }
      column_[j] = diagonal_[j] = factor * system.diagonal()[j] + shift(system.diagonal()[j]);
      for (const Index k : system.rows()[j]) {
        const double multiple = values_[next_[k]] * pivots_[k];
        for (Index e = next_[k]++; e < columns.starts[k + 1]; ++e)
          column_[columns.indices[e]] -= values_[e] * multiple;
      }
      if (j >= split) {
        for (Index i = j; i < n; ++i) corner(i - split, j - split) = std::exchange(column_[i], 0);
        continue;
      }
      pivots_[j] = std::exchange(column_[j], 0);
      if (!std::isnormal(pivots_[j]) || pivots_[j] < 0) return false;
      for (Index e = columns.starts[j]; e < columns.starts[j + 1]; ++e)
        values_[e] = std::exchange(column_[columns.indices[e]], 0) / pivots_[j];
    }
    mirror_lower(corner);
    return n == 0 || dense_.compute(corner);
  }

  /// Solves for x in place. Its entries are `stride` apart.
  PROXBASE_NOINLINE void solve(const Elimination& system, double* x, Index stride,
                               const Workspace& workspace) const {
    const std::span<const Index> order = system.order();
    auto* const ordered = workspace.take<double>(system.size());
    for (Index i = 0; i < system.size(); ++i) ordered[i] = x[order[i] * stride];
    solve_in_order(system, ordered);
    for (Index i = 0; i < system.size(); ++i) x[order[i] * stride] = ordered[i];
  }

  /// An estimate of the norm of the inverse once the diagonal is scaled to 1, which is about the
  /// condition number that the errors of a solve depend on.
  [[nodiscard]] PROXBASE_NOINLINE double condition(const Elimination& system) {
    constexpr int kRounds = 3;
    const Index n = system.size();
    auto v = Eigen::VectorXd::Map(column_.data(), n);
    const auto roots = Eigen::VectorXd::Map(diagonal_.data(), n).array().sqrt();
    // The power method, from a vector that follows no pattern and has a part along the constant.
    for (Index i = 0; i < n; ++i) v[i] = static_cast<double>(i * 40'503 % 65'521) / 65'521 - 0.4;
    for (int round = 0; round < kRounds && n > 0; ++round) {
      v.array() *= roots / v.norm();
      solve_in_order(system, v.data());
      v.array() *= roots;
    }
    return v.norm();
  }

 private:
  void solve_in_order(const Elimination& system, double* x) const {
    const Index split = system.dense_from();
    const Index* const starts = system.columns().starts.data();
    const std::int32_t* const rows = system.columns().indices.data();
    const double* const values = values_.data();
    for (Index j = 0; j < split; ++j) {
      const double known = x[j];
      for (Index e = starts[j]; e < starts[j + 1]; ++e)
        x[rows[e]] = multiply_add(values[e], -known, x[rows[e]]);
    }
    if (split < system.size()) dense_.solve(x + split);
    for (Index j = split - 1; j >= 0; --j) {
      // The nearest row was solved last, so it is the last to be waited for.
      double sum = x[j] / pivots_[j];
      for (Index e = starts[j + 1] - 1; e >= starts[j]; --e)
        sum = multiply_add(-values[e], x[rows[e]], sum);
      x[j] = sum;
    }
  }

  /// The sparse columns of L and their entries of D.
  std::vector<double> values_;
  std::vector<double> pivots_;
  Cholesky<double> dense_;
  /// That of the matrix which was factored.
  std::vector<double> diagonal_;
  std::vector<double> column_;
  /// In each sparse column, the entry in the next row to be eliminated.
  std::vector<Index> next_;
  std::vector<double> corner_;
};

}  // namespace proxbase::linalg
