#pragma once

#include "proxbase/core/function.hpp"
#include "proxbase/linalg/made_once.hpp"
#include "proxbase/linalg/symmetric_matrix.hpp"
#include "proxbase/smooth/matrix_arguments.hpp"

namespace proxbase {

/// The quadratic xᵀA x / 2 + bᵀx + c, for a symmetric positive semidefinite A.
///
/// A is dense, sparse or a LinearOperator. The first prox, which a LinearOperator does not have,
/// decomposes A for all steps.
class QuadraticFunction : public Function<QuadraticFunction> {
 public:
  explicit QuadraticFunction(const LinearOperator& A, const Parameter& b = {}, double c = 0)
      : QuadraticFunction(Checked(), semidefinite(kName, "A", A), b, c) {}

  [[nodiscard]] const LinearOperator& A() const { return A_; }
  [[nodiscard]] const Parameter& b() const { return b_; }
  [[nodiscard]] double c() const { return c_; }

  /// The function, up to a constant, in the eigenvectors of A.
  [[nodiscard]] const Diagonalized& diagonalized() const {
    return form_.get([&] { return diagonalize_quadratic(A_, linear_.values()); });
  }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return evaluate({in_double(x, point_), x}, result_.take<double>(A_.rows()));
  }

  template <class T>
  double do_value_and_gradient(View<const T> x, View<T> out) const {
    double value = 0;
    write_from_double(out, result_, [&](double* gradient) {
      value = evaluate({in_double(x, point_), x}, gradient);
    });
    return value;
  }

  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    do_value_and_gradient(x, out);
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    const double* const point = x.indices ? spread(x) : in_double(x, point_);
    write_from_double(out, result_, [&](double* entries) {
      A_.multiply_columns(Direction::Transposed, out.listed_indices(), point, entries);
      for (Index e = 0; e < out.size; ++e) entries[e] += linear_.values()[out.indices[e]];
    });
  }

  template <class T>
  void do_hessian_vec(View<const T> /*x*/, View<const T> v, View<T> out) const {
    A_.apply<T>(Direction::Transposed, v, out);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    write_from_double(out, result_, [&](double* point) {
      stepper_.prox(diagonalized(), in_double(x, point_), gamma.scalar, point);
    });
  }

  [[nodiscard]] double do_lipschitz() const {
    return largest_eigenvalue(A_.rows(), [&](const double* v, double* out) {
      A_.multiply(Direction::Transposed, v, out);
    });
  }

  void do_coordinate_lipschitz(View<double> out) const {
    std::ranges::fill(out, 0);
    A_.for_each_entry([&](Index i, Index j, double value) {
      if (i == j) out[i] = max(value, 0);
    });
  }

  [[nodiscard]] QuadraticFunction do_restrict(const Entries& kept) const {
    return {Checked(), principal_submatrix(A_, kept.listed_indices()), b_.take(kept), c_};
  }

 private:
  friend class KronQuadratic;
  static constexpr std::string_view kName = "QuadraticFunction";

  /// Vouches for A.
  struct Checked {};

  QuadraticFunction(Checked /*unused*/, const LinearOperator& A, const Parameter& b, double c)
      : Function(kName, {.smooth = true,
                         .proximable = !A.is_implicit(),
                         .convex = true,
                         .multiplies_stored_entries = true,
                         .calls_back = A.is_implicit(),
                         .cost = cost_per_entry(A)}),
        A_(A),
        b_(b),
        linear_({A.rows()}, one_for_each(kName, "b", b, A.rows(), "row of A", kFinite)),
        c_(require("c", c, kFinite)) {
    declare_shape({A.rows()});
  }

  template <class T>
  const double* spread(const View<const T>& stored) const {
    double* const dense = zeros(point_, A_.rows());
    for (Index e = 0; e < stored.size; ++e) dense[stored.indices[e]] = stored[e];
    return dense;
  }

  /// Writes the gradient and returns the value.
  PROXBASE_NOINLINE double evaluate(const View<const double>& x, double* gradient) const {
    const double* const b = linear_.values().data();
    double value = c_;
    if (x.indices) {
      A_.multiply_stored(x.listed_indices(), x.data, gradient);
      for (Index e = 0; e < x.size; ++e)
        value += x[e] * (gradient[x.indices[e]] / 2 + b[x.indices[e]]);
    } else {
      A_.multiply(Direction::Transposed, x.data, gradient);
      value += linalg::dot(x.size, x.data, gradient) / 2 + linalg::dot(x.size, x.data, b);
    }
    linalg::add_multiple<double>(A_.rows(), 1, b, gradient);
    return value;
  }

  LinearOperator A_;
  Parameter b_;
  /// b with all its entries.
  Parameter linear_;
  double c_;
  MadeOnce<Diagonalized> form_;
  EigenStepper stepper_;
  Workspace point_;
  Workspace result_;
};

}  // namespace proxbase
