#pragma once

#include "proxbase/core/array/made_once.hpp"
#include "proxbase/linalg/operators/quadratic.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"
#include "proxbase/smooth/quadratic_form.hpp"

namespace proxbase {

/// The quadratic xᵀA x / 2 + bᵀx + c, for a symmetric positive semidefinite A.
///
/// A is dense, sparse or a LinearOperator. The first prox, which a LinearOperator does not have,
/// decomposes a dense A for all steps. A sparse A is factored for the last step, and stays sparse.
class QuadraticFunction : public QuadraticForm<QuadraticFunction> {
 public:
  explicit QuadraticFunction(const LinearOperator& A, const Parameter& b = {}, double c = 0)
      : QuadraticFunction(Checked(), semidefinite(kName, "A", A), b, c) {}

  [[nodiscard]] const LinearOperator& A() const { return A_; }
  [[nodiscard]] const Parameter& b() const { return b_; }
  [[nodiscard]] double c() const { return constant_term(); }

  /// The function, up to a constant, in the eigenvectors of A.
  [[nodiscard]] const Diagonalized& diagonalized() const {
    return form_.get([&] {
      if (A_.is_sparse()) static_cast<void>(elimination());  // throws if A is indefinite
      return diagonalize_quadratic(A_, linear_term());
    });
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    const double* const point = x.indices ? spread(x) : widened(x).data;
    write(out, [&](double* entries) {
      A_.multiply_columns(Direction::Transposed, out.listed_indices(), point, entries);
      for (Index e = 0; e < out.size; ++e) entries[e] += linear_term()[out.indices[e]];
    });
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    write(out, [&](double* point) { solve(factor_of(x), gamma.scalar, point, 1); });
  }

  [[nodiscard]] double do_lipschitz() const {
    return largest_eigenvalue(A_.rows(),
                              [&](const double* v, double* out) { A_.multiply_symmetric(v, out); });
  }

  void do_coordinate_lipschitz(View<double> out) const {
    std::ranges::fill(out, 0);
    A_.for_each_entry([&](Index i, Index j, double value) {
      if (i == j) out[i] = max(value, 0);
    });
  }

  [[nodiscard]] QuadraticFunction do_restrict(const Entries& kept) const {
    return {Checked(), principal_submatrix(A_, kept.listed_indices()), b_.take(kept), c()};
  }

  template <class T>
  void do_prox_jvp(View<const T> /*x*/, View<const T> v, Step<T> gamma, View<T> out) const {
    write(out, [&](double* point) { solve(factor_of(v), gamma.scalar, point, 0); });
  }

 private:
  friend QuadraticForm;
  friend class KronQuadratic;
  static constexpr std::string_view kName = "QuadraticFunction";

  /// Vouches for A.
  struct Checked {};

  QuadraticFunction(Checked /*unused*/, const LinearOperator& A, const Parameter& b, double c)
      : QuadraticForm(kName,
                      {.proximable = !A.is_implicit(),
                       .calls_back = A.is_implicit(),
                       .may_throw = A.is_sparse(),
                       .differentiable_prox = true,
                       .cost = cost_per_entry(A)},
                      c),
        A_(A),
        b_(b) {
    declare_linear_term({A.rows()}, one_for_each(kName, "b", b, A.rows(), "row of A", kFinite));
  }

  [[nodiscard]] const linalg::Elimination& elimination() const {
    return elimination_.get([&] { return eliminate_semidefinite(name(), A_); });
  }

  template <class T>
  Factor factor_of(const View<const T>& x) const {
    return {widened(x).data, A_.is_single_with<T>()};
  }

  /// The prox, or with a `pull` of 0 its linear part.
  PROXBASE_NOINLINE void solve(Factor x, double gamma, double* out, double pull) const {
    if (!A_.is_sparse() || !StepFactor::suffices(factor_.prepare(elimination(), gamma), A_))
      return stepper_.prox(diagonalized(), x, gamma, out, pull);
    const StepWeights weights(gamma);
    linalg::scale_into<double>(A_.rows(), weights.damping, x.values, out);
    linalg::axpy<double>(A_.rows(), -pull * weights.curvature, linear_term().data(), out);
    factor_.solve(elimination(), out);
  }

  template <class T>
  const double* spread(const View<const T>& stored) const {
    double* const dense = zeros(spread_, A_.rows());
    for (Index e = 0; e < stored.size; ++e) dense[stored.indices[e]] = stored[e];
    return dense;
  }

  void multiply(const Argument& x, double* out) const {
    x.indices ? A_.multiply_stored(x.listed_indices(), x.data, out)
              : A_.multiply_symmetric({x.data, x.single}, out);
  }

  LinearOperator A_;
  Parameter b_;
  MadeOnce<Diagonalized> form_;
  EigenStepper stepper_;
  MadeOnce<linalg::Elimination> elimination_;
  StepFactor factor_;
  Workspace spread_;
};

}  // namespace proxbase
