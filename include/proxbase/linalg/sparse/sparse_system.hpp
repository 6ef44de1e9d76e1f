#pragma once

#include "proxbase/linalg/operators/linear_operator.hpp"
#include "proxbase/linalg/operators/step_weights.hpp"
#include "proxbase/linalg/sparse/sparse_cholesky.hpp"

namespace proxbase {

/// The sparse matrix of the entries that `for_each_entry` shows its visitor.
PROXBASE_NOINLINE inline linalg::SparseMatrix sparse_matrix(
    Index rows, Index cols, FunctionRef<void(EntryVisitor)> for_each_entry) {
  std::vector<Eigen::Triplet<double, Index>> entries;
  for_each_entry([&](Index i, Index j, double value) { entries.emplace_back(i, j, value); });
  linalg::SparseMatrix matrix(rows, cols);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

/// The matrix of the products of the columns.
PROXBASE_NOINLINE inline linalg::SparseMatrix gram_matrix(const linalg::SparseMatrix& columns) {
  return linalg::SparseMatrix(columns.transpose()) * columns;
}

/// Whether a dense decomposition of a matrix is so cheap that a sparse one may give way to it for
/// the sake of a few digits.
inline bool is_small(const LinearOperator& A) {
  return static_cast<double>(std::min(A.rows(), A.cols())) * static_cast<double>(A.cols()) <= 1e5;
}

/// The condition number up to which refinement makes up for normal equations.
inline constexpr double kWorstNormalEquations = 1e13;

/// The passes of refinement that take the error of normal equations from ε times their condition
/// number to ε times its root, which is that of a QR factorization.
inline int refinements_for(double condition) {
  const double rate = condition * kEpsilon<double>;
  return static_cast<int>(std::ceil(std::log(condition) / (-2 * std::log(rate))));
}

/// The factor of γ H + I for a sparse H, which is kept until the step changes.
class StepFactor {
 public:
  /// Factors the matrix if it has to. Returns its condition number, which is infinite or NaN if it
  /// is singular to working precision.
  double prepare(const linalg::Elimination& H, double gamma) const {
    State& state = *state_;
    if (state.gamma == gamma) return state.condition;
    state.gamma = 0;
    const StepWeights weights(gamma);
    const bool is_definite = state.factor.compute(
        H, weights.curvature, [&](double /*diagonal*/) { return weights.damping; });
    state.condition = is_definite ? state.factor.condition(H) : kInfinity;
    state.gamma = gamma;
    return state.condition;
  }

  /// Solves with the matrix of the StepWeights for the `width` columns of x, in C order.
  void solve(const linalg::Elimination& H, double* x, Index width = 1) const {
    for (Index c = 0; c < width; ++c) state_->factor.solve(H, x + c, width, ordered_);
  }

  /// Whether that factor should serve the prox of a function of A, and not a dense decomposition.
  static bool suffices(double condition, const LinearOperator& A) {
    return condition <= (is_small(A) ? 1e3 : kWorstNormalEquations);
  }

 private:
  struct State {
    double gamma = 0;
    double condition = 0;
    linalg::SparseCholesky factor;
  };

  Cold<State> state_;
  Workspace ordered_;
};

}  // namespace proxbase
