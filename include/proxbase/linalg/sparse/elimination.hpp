#pragma once

#include <Eigen/SparseCore>
// Eigen's orderings need its sparse matrices first.
#include <Eigen/OrderingMethods>
#include <span>
#include <vector>

#include "proxbase/core/parallel/context.hpp"

namespace proxbase::linalg {

using SparseMatrix = Eigen::SparseMatrix<double, Eigen::ColMajor, Index>;

/// A sparse symmetric matrix in an order that keeps its Cholesky factor L sparse, with the pattern
/// of L. The last columns of L fill in whatever the order, so from `dense_from()` on it is dense.
class Elimination {
 public:
  /// Lists of indices, end to end.
  struct Lists {
    std::vector<Index> starts;
    std::vector<std::int32_t> indices;

    std::span<const std::int32_t> operator[](Index k) const {
      return {indices.data() + starts[k], indices.data() + starts[k + 1]};
    }
  };

  /// `matrix` holds both triangles.
  PROXBASE_NOINLINE explicit Elimination(const SparseMatrix& matrix) {
    const Index n = matrix.rows();
    // Eigen takes a row with nothing on the diagonal for a dense one.
    SparseMatrix identity(n, n);
    identity.setIdentity();
    const SparseMatrix padded = matrix + 0.0 * identity;
    Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, Index> order;
    if (n > 0) Eigen::AMDOrdering<Index>()(padded.selfadjointView<Eigen::Lower>(), order);
    order_.assign(order.indices().begin(), order.indices().end());
    order = order.inverse().eval();
    matrix_ = padded.selfadjointView<Eigen::Lower>().twistedBy(order);
    diagonal_ = Eigen::VectorXd(matrix.diagonal())(order_);
    find_pattern();
  }

  [[nodiscard]] Index size() const { return matrix_.rows(); }
  /// For each index in the new order, the old one.
  [[nodiscard]] std::span<const Index> order() const { return order_; }
  [[nodiscard]] const SparseMatrix& matrix() const { return matrix_; }
  [[nodiscard]] const Eigen::VectorXd& diagonal() const { return diagonal_; }
  [[nodiscard]] Index dense_from() const { return dense_from_; }
  /// The rows below the diagonal in each sparse column of L, in order.
  [[nodiscard]] const Lists& columns() const { return columns_; }
  /// The sparse columns left of the diagonal in each row of L.
  [[nodiscard]] const Lists& rows() const { return rows_; }

 private:
  /// Calls `visit(i, j)` on the entries of L left of the diagonal and of column `end`, row by row.
  /// Those of row i are on the paths from the matrix's own entries to i in the elimination tree.
  template <class Visit>
  void for_each_entry(Index end, const Visit& visit) const {
    std::vector<Index> parent(size(), -1);
    std::vector<Index> seen(size(), -1);
    for (Index i = 0; i < size(); ++i) {
      if (i % 256 == 0) poll_interrupt();
      for (SparseMatrix::InnerIterator entry(matrix_, i); entry; ++entry) {
        for (Index j = entry.row(); j < std::min(i, end) && seen[j] != i; j = parent[j]) {
          if (parent[j] < 0) parent[j] = i;
          seen[j] = i;
          visit(i, j);
        }
      }
    }
  }

  void find_pattern() {
    const Index n = size();
    std::vector<Index> counts(n);
    for_each_entry(n, [&](Index /*i*/, Index j) { ++counts[j]; });
    // The rows of a column meet each other in the columns that follow. So once a column is half
    // full, much of the rest is, and the dense routines are many times as fast.
    while (dense_from_ < n && 2 * (counts[dense_from_] + 1) < n - dense_from_) ++dense_from_;
    columns_.starts.assign(dense_from_ + 1, 0);
    for (Index j = 0; j < dense_from_; ++j) columns_.starts[j + 1] = columns_.starts[j] + counts[j];
    columns_.indices.resize(columns_.starts.back());
    rows_.indices.reserve(columns_.starts.back());
    rows_.starts.assign(n + 1, 0);
    std::vector<Index> next = columns_.starts;
    for_each_entry(dense_from_, [&](Index i, Index j) {
      columns_.indices[next[j]++] = static_cast<std::int32_t>(i);
      rows_.indices.push_back(static_cast<std::int32_t>(j));
      ++rows_.starts[i + 1];
    });
    for (Index i = 0; i < n; ++i) rows_.starts[i + 1] += rows_.starts[i];
  }

  std::vector<Index> order_;
  SparseMatrix matrix_;
  Eigen::VectorXd diagonal_;
  Index dense_from_ = 0;
  Lists columns_;
  Lists rows_;
};

}  // namespace proxbase::linalg
