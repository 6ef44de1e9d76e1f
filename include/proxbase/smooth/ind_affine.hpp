#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/linalg/operators/affine_set.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// The indicator of the solutions of A x = b.
///
/// Its prox is the projection, from a factorization made at construction. A is dense, sparse or a
/// LinearOperator; its rows may be dependent if b is in its range. With `mu`, A Aᵀ is mu times the
/// identity and nothing is factorized.
class IndAffine : public Function<IndAffine> {
 public:
  IndAffine(const LinearOperator& A, const Parameter& b, std::optional<double> mu = {})
      : Function("IndAffine", {.proximable = true,
                               .convex = true,
                               .indicator = true,
                               .homogeneous = b.all([](double v) { return v == 0; }),
                               .calls_back = A.is_implicit() && mu,
                               .differentiable_prox = true,
                               .cost = cost_per_entry(A)}),
        b_(b),
        mu_(mu),
        set_(name(), own_copy(A), one_for_each(name(), "b", b, A.rows(), "row of A", kFinite), mu) {
    declare_shape({A.cols()});
  }

  [[nodiscard]] const LinearOperator& A() const { return set_.A(); }
  [[nodiscard]] const Parameter& b() const { return b_; }
  [[nodiscard]] std::optional<double> mu() const { return mu_; }

  /// The set as values ∘ (basis x) = targets, with orthonormal rows in the basis.
  [[nodiscard]] const Diagonalized& row_space() const { return set_.row_space(); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const double length = norm_l2<T>(x);
    if (!std::isfinite(length)) return length;
    const double rounding = (slack + std::numeric_limits<T>::min()) * std::sqrt(x.size);
    return indicator_of(set_.residual_length(widened(x)) - (kMembership<T> * length + rounding));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    write_from_double(out, result_, [&](double* nearest) { set_.project(widened(x), nearest); });
  }

  template <class T>
  void do_prox_jvp(View<const T> /*x*/, View<const T> v, Step<T> /*gamma*/, View<T> out) const {
    write_from_double(out, result_, [&](double* rate) { set_.project(widened(v), rate, 0); });
  }

 private:
  template <class T>
  Factor widened(const View<const T>& x) const {
    return {in_double(x, point_), A().is_single_with<T>()};
  }

  [[nodiscard]] LinearOperator own_copy(const LinearOperator& A) const {
    if (A.is_implicit() && mu_) return A;
    A.validate(name(), "A");
    LinearOperator copy = A.copy();
    if (A.is_implicit()) copy.validate(name(), "A");
    return copy;
  }

  Parameter b_;
  std::optional<double> mu_;
  AffineSet set_;
  Workspace point_;
  Workspace result_;
};

}  // namespace proxbase
