#pragma once

#include "proxbase/calculus/detail/constrained/on_box.hpp"
#include "proxbase/smooth/ind_affine.hpp"
#include "proxbase/smooth/least_squares_loss.hpp"
#include "proxbase/smooth/quadratic_function.hpp"

namespace proxbase {

/// A convex quadratic with the Hessian H on the set Q x = c, where Q has orthonormal rows.
///
/// With M = (I + γH)⁻¹ and p the prox of the quadratic, the prox is p − M Qᵀ (Q M Qᵀ)⁻¹ (Q p − c).
/// The rows of Q are split once into their parts along the eigenvectors of H and the rest, so that
/// M is diagonal and a new step costs only a small factorization.
class OnAffineSet {
 public:
  template <FunctionType F, FunctionType C>
  static std::optional<OnAffineSet> of(const F& given, const C& set) {
    const auto [f, shift] = unshifted(given);
    const auto* const affine = as<IndAffine>(set);
    if (!affine || !f.is_proximable() || f.traits().iterative ||
        !(as<LeastSquaresLoss>(f) || as<QuadraticFunction>(f)))
      return std::nullopt;
    if (f.shape() != set.shape())
      fail("Constrained", "f takes x of shape ", *f.shape(), ", but C of shape ", *set.shape());
    const auto* const loss = as<LeastSquaresLoss>(f);
    return OnAffineSet(loss ? loss->diagonalized() : as<QuadraticFunction>(f)->diagonalized(),
                       affine->row_space(), shift);
  }

  /// The map is affine: with `pull` 0 this is its linear part, the derivative along x.
  template <class T>
  void prox(const Input<T>& x, double gamma, const View<T>& out, double pull = 1) const {
    write_from_double(out, result_,
                      [&](double* z) { solve(in_double(x, point_), x.shape(), gamma, z, pull); });
  }

 private:
  struct Split {
    Diagonalized quadratic;
    Diagonalized rows;
    /// V Qᵀ, and Qᵀ less its projection on the rows of V, with the Gram matrix of that.
    OwnedMatrix along;
    OwnedMatrix rest;
    OwnedMatrix rest_gram;
  };

  struct Factor {
    double gamma;
    linalg::Cholesky<double> cholesky;
  };

  PROXBASE_NOINLINE OnAffineSet(const Diagonalized& quadratic, const Diagonalized& rows,
                                Parameter shift)
      : V_(quadratic.basis), Q_(rows.basis), shift_(std::move(shift)) {
    const Index n = V_.cols();
    const Index r = Q_.rows();
    Split split{quadratic, rows, {V_.rows(), r}, {n, r}, {r, r}};
    Q_.for_each_entry([&](Index j, Index i, double value) { split.rest(i, j) = value; });
    std::vector<double> projection(n);
    for (Index j = 0; j < r; ++j) {
      double* const row = split.rest.view().column(j);
      V_.multiply(Direction::Forward, row, split.along.view().column(j));
      V_.multiply(Direction::Transposed, split.along.view().column(j), projection.data());
      for (Index i = 0; i < n; ++i) row[i] = V_.rows() == n ? 0 : row[i] - projection[i];
    }
    linalg::multiply_by_transpose<double>(split.rest_gram.view(),
                                          linalg::transposed(split.rest.view()));
    split_ = std::make_shared<Split>(std::move(split));
  }

  [[nodiscard]] double damping(Index i, double gamma) const {
    return 1 / (1 + gamma * split_->quadratic.values[i]);
  }

  const linalg::Cholesky<double>& factor(double gamma) const {
    if (factor_->gamma == gamma) return factor_->cholesky;
    const Index k = V_.rows();
    const Index r = Q_.rows();
    auto* const memory = factoring_.take<double>((k + r) * r);
    const linalg::MatrixView<double> damped{memory, k, r};
    const linalg::MatrixView<double> system{memory + k * r, r, r};
    for (Index j = 0; j < r; ++j) {
      for (Index i = 0; i < k; ++i)
        damped(i, j) = split_->along(i, j) * std::sqrt(damping(i, gamma));
    }
    std::ranges::copy(split_->rest_gram.entries, system.data);
    linalg::multiply_by_transpose<double>(system, linalg::transposed(damped), 1, 1);
    factor_->gamma = 0;
    if (!factor_->cholesky.compute(system))
      fail("Constrained", "the problem is singular to working precision at gamma = ", gamma);
    factor_->gamma = gamma;
    return factor_->cholesky;
  }

  PROXBASE_NOINLINE void solve(const double* x, const Shape& shape, double gamma, double* z,
                               double pull) const {
    const Index n = V_.cols();
    const Index k = V_.rows();
    const Index r = Q_.rows();

    auto* const multipliers = vectors_.take<double>(r + k + 2 * n);
    double* const coordinates = multipliers + r;
    double* const move = coordinates + k;
    for (Index i = 0; i < n; ++i) move[i] = x[i] - pull * shift_.at(i, shape);
    stepper_.prox(split_->quadratic, move, gamma, z, pull);
    for (Index i = 0; i < n; ++i) z[i] += pull * shift_.at(i, shape);
    // The second round removes the residual that rounding left in the first.
    for (int round = 0; round < 2 && r > 0; ++round) {
      Q_.multiply(Direction::Forward, z, multipliers);
      for (Index j = 0; j < r; ++j)
        multipliers[j] = pull * split_->rows.targets[j] / split_->rows.values[j] - multipliers[j];
      factor(gamma).solve(multipliers);
      if (split_->quadratic.refinements > 0) {
        // With columns of unlike scales, only the stepper applies M accurately.
        Q_.multiply(Direction::Transposed, multipliers, move + n);
        stepper_.prox(split_->quadratic, move + n, gamma, move, 0);
        linalg::axpy<double>(n, 1, move, z);
        continue;
      }
      linalg::multiply_vector<double>(coordinates, split_->along.view(), multipliers);
      for (Index i = 0; i < k; ++i) coordinates[i] *= damping(i, gamma);
      V_.multiply(Direction::Transposed, coordinates, move);
      linalg::axpy<double>(n, 1, move, z);
      if (k < n) linalg::multiply_vector<double>(z, split_->rest.view(), multipliers, 1, 1);
    }
  }

  LinearOperator V_;
  LinearOperator Q_;
  /// The quadratic is of x less this.
  Parameter shift_;
  /// Never changed once made.
  std::shared_ptr<Split> split_;
  EigenStepper stepper_;
  Cold<Factor> factor_;
  Workspace factoring_;
  Workspace vectors_;
  Workspace point_;
  Workspace result_;
};

}  // namespace proxbase
