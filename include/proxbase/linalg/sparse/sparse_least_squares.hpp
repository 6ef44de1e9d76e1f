#pragma once

#include "proxbase/linalg/operators/least_squares.hpp"
#include "proxbase/linalg/sparse/sparse_system.hpp"

namespace proxbase {

/// ‖y − Xβ‖² / 2 for a sparse X, with the sparser of XᵀX and X Xᵀ ready to be factored.
struct NormalEquations {
  PROXBASE_NOINLINE static NormalEquations of(const LeastSquaresSystem& system) {
    linalg::SparseMatrix matrix = sparse_matrix(
        system.X.rows(), system.features(),
        [&](EntryVisitor visit) { system.for_each_entry({0, system.X.rows()}, visit); });
    const linalg::SparseMatrix transposed = matrix.transpose();
    // The larger of the two is singular, so it must be much the sparser to be chosen.
    const double margin = matrix.rows() < matrix.cols() ? 4 : 0.25;
    const bool of_rows = gram_size(matrix) < margin * gram_size(transposed);
    linalg::Elimination gram(gram_matrix(of_rows ? transposed : matrix));
    LinearOperator X(std::move(matrix));
    std::vector<double> products(X.cols() * system.width);
    X.multiply(Direction::Transposed, system.y.data(), products.data(), system.width);
    return {std::move(X), system.y, std::move(products), system.width, of_rows, std::move(gram)};
  }

  LinearOperator X;
  std::vector<double> y;
  /// Xᵀy.
  std::vector<double> products;
  Index width;
  /// Whether `gram` is X Xᵀ.
  bool of_rows;
  linalg::Elimination gram;

 private:
  /// A bound on the entries of A Aᵀ.
  static double gram_size(const linalg::SparseMatrix& A) {
    double pairs = 0;
    for (Index j = 0; j < A.cols(); ++j) pairs += std::pow(A.col(j).nonZeros(), 2);
    return min(pairs, std::pow(A.rows(), 2));
  }
};

/// Computes the prox of NormalEquations. It owns the factor and the workspaces.
class NormalStepper {
 public:
  /// Returns false, and writes nothing, if they are conditioned too badly at this step. A
  /// `target_weight` of 0 leaves y out, which gives the derivative of the prox along x.
  PROXBASE_NOINLINE bool prox(const NormalEquations& form, const double* x, double gamma,
                              double* out, double target_weight) const {
    const double condition = factor_.prepare(form.gram, gamma);
    if (!StepFactor::suffices(condition, form.X)) return false;
    if (!*X_) *X_ = form.X;
    const int passes = 1 + (condition > kRefineAbove ? refinements_for(condition) : 0);
    const Call call{form, **X_, x, StepWeights(gamma), target_weight, passes};
    form.of_rows ? by_rows(call, out) : by_columns(call, out);
    return true;
  }

 private:
  /// Refinement more than doubles the time, which an error below 1e-10 does not justify.
  static constexpr double kRefineAbove = 1e5;

  struct Call {
    const NormalEquations& form;
    const LinearOperator& X;
    const double* x;
    StepWeights weights;
    double target_weight;
    int passes;

    /// Writes curvature · (y − X z).
    void write_residual(const double* z, double* out) const {
      X.multiply(Direction::Forward, z, out, form.width);
      for (std::size_t i = 0; i < form.y.size(); ++i)
        out[i] = weights.curvature * (target_weight * form.y[i] - out[i]);
    }
  };

  /// (γ XᵀX + I) z = γ Xᵀy + x
  void by_columns(const Call& call, double* z) const {
    const NormalEquations& form = call.form;
    const Index size = std::ssize(form.products);
    const auto [curvature, damping] = call.weights;
    auto* const change = vectors_.take<double>(size + std::ssize(form.y));
    double* const residual = change + size;
    linalg::scale_into<double>(size, damping, call.x, z);
    linalg::axpy<double>(size, curvature * call.target_weight, form.products.data(), z);
    factor_.solve(form.gram, z, form.width);
    for (int pass = 1; pass < call.passes; ++pass) {
      call.write_residual(z, residual);
      call.X.multiply(Direction::Transposed, residual, change, form.width);
      for (Index i = 0; i < size; ++i) change[i] += damping * (call.x[i] - z[i]);
      factor_.solve(form.gram, change, form.width);
      linalg::axpy<double>(size, 1, change, z);
    }
  }

  /// z = x + Xᵀu, where (γ X Xᵀ + I) u = γ (y − X x)
  void by_rows(const Call& call, double* z) const {
    const NormalEquations& form = call.form;
    const Index size = std::ssize(form.products);
    const Index count = std::ssize(form.y);
    auto* const move = vectors_.take<double>(size + 2 * count);
    double* const u = move + size;
    double* const change = u + count;
    std::fill_n(u, count, 0);
    std::copy_n(call.x, size, z);
    for (int pass = 0; pass < call.passes; ++pass) {
      call.write_residual(z, change);
      linalg::axpy<double>(count, -call.weights.damping, u, change);
      factor_.solve(form.gram, change, form.width);
      linalg::axpy<double>(count, 1, change, u);
      call.X.multiply(Direction::Transposed, change, move, form.width);
      linalg::axpy<double>(size, 1, move, z);
    }
  }

  StepFactor factor_;
  /// A copy of X, which shares the entries but not the workspaces.
  Cold<std::optional<LinearOperator>> X_;
  Workspace vectors_;
};

}  // namespace proxbase
