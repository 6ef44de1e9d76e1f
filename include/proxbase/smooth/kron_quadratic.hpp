#pragma once

#include "proxbase/linalg/kronecker.hpp"
#include "proxbase/smooth/quadratic_function.hpp"

namespace proxbase {

/// The quadratic ⟨Θ, A Θ B⟩ / 2 + ⟨C, Θ⟩ of a p × q matrix Θ, or of that matrix flattened.
///
/// A and B are symmetric positive semidefinite, and the Hessian A ⊗ B is never formed. At a
/// SymmetricSparseIterate the gradient is the one over symmetric matrices: its symmetric part.
class KronQuadratic : public Function<KronQuadratic> {
 public:
  KronQuadratic(const LinearOperator& A, const LinearOperator& B, const Parameter& C = {})
      : Function("KronQuadratic", {.smooth = true,
                                   .convex = true,
                                   .multiplies_stored_entries = true,
                                   .cost = 1 + static_cast<double>(A.rows() + B.rows()) / 4}),
        A_(A.shape(), dense_semidefinite(name(), "A", A).entries),
        B_(B.shape(), dense_semidefinite(name(), "B", B).entries),
        C_(kFinite.check(name(), "C", C)),
        matrix_{{A.rows(), B.rows()}},
        hessian_({A_.values().data(), A.rows(), A.rows()},
                 {B_.values().data(), B.rows(), B.rows()}) {
    if (!C.shape().broadcasts_to(matrix_.shape)) {
      fail(name(), "C must broadcast to ", matrix_.shape, ", the sizes of A and B, got shape ",
           C.shape());
    }
    linear_ = C.take(Entries::all(matrix_));
    declare_shape(matrix_.shape);
  }

  [[nodiscard]] LinearOperator A() const { return as_operator(A_); }
  [[nodiscard]] LinearOperator B() const { return as_operator(B_); }
  [[nodiscard]] const Parameter& C() const { return C_; }

  void check(const Layout& x) const {
    if (x.shape != Shape{hessian_.size()}) check_shape(x.shape);
  }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    const Argument theta = widened(x);
    auto* const product = result_.take<double>(x.size);
    x.indices ? hessian_.multiply_at(theta, x.listed_indices(), product)
              : hessian_.multiply(theta, product);
    return value_from(theta, [&](Index e) { return product[e]; });
  }

  template <class T>
  double do_value_and_gradient(View<const T> x, View<T> out) const {
    double value = 0;
    write_from_double(out, result_,
                      [&](double* gradient) { value = evaluate(widened(x), gradient); });
    return value;
  }

  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    do_value_and_gradient(x, out);
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    from_double(partial_derivatives(widened(x), out.listed_indices()), out);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    write_from_double(out, result_, [&](double* product) {
      hessian_.multiply(widened(v), product);
      if (x.layout->symmetric) symmetrize(product);
    });
  }

  [[nodiscard]] double do_lipschitz() const { return hessian_.norm(); }

  void do_coordinate_lipschitz(View<double> out) const {
    for (Index e = 0; e < out.size; ++e)
      out[e] = max(hessian_(out.flat_index(e), out.flat_index(e)), 0);
  }

  [[nodiscard]] QuadraticFunction do_restrict(const Entries& kept) const {
    OwnedMatrix hessian(kept.size, kept.size);
    linalg::for_each_entry(kept.size, kept.size, false, [&](Index i, Index j) {
      hessian(i, j) = hessian_(kept.indices[i], kept.indices[j]);
    });
    const LinearOperator A =
        LinearOperator::holding(std::move(hessian.entries), {{kept.size, kept.size}, Order::F});
    return {QuadraticFunction::Checked(), A,
            C_.take(Entries::listed(matrix_, kept.listed_indices())), 0};
  }

 private:
  using Argument = Kronecker::Argument;

  static LinearOperator as_operator(const Parameter& matrix) {
    const auto array = Strided<const double>::contiguous(matrix.values().data(), {matrix.shape()});
    return LinearOperator(
        std::make_shared<DenseStorage<double>>(array, std::make_shared<Parameter>(matrix)));
  }

  template <class T>
  Argument widened(const View<const T>& x) const {
    return {in_double(x, point_), x};
  }

  [[nodiscard]] double linear_at(Index i) const {
    return linear_.is_uniform() ? linear_.scalar() : linear_.values()[i];
  }

  /// The value, given the entry of A Θ B that meets each entry of the argument.
  template <class Product>
  [[nodiscard]] double value_from(const Argument& theta, const Product& product) const {
    return sum_blocks(theta.size, 0, [&](Index first, Index count) {
      double sum = 0;
      for (Index e = first; e < first + count; ++e)
        sum += theta[e] * (product(e) / 2 + linear_at(theta.indices ? theta.indices[e] : e));
      return sum;
    });
  }

  PROXBASE_NOINLINE double evaluate(const Argument& theta, double* gradient) const {
    hessian_.multiply(theta, gradient);
    const double value =
        value_from(theta, [&](Index e) { return gradient[theta.indices ? theta.indices[e] : e]; });
    for (Index i = 0; i < hessian_.size(); ++i) gradient[i] += linear_at(i);
    if (theta.layout->symmetric) symmetrize(gradient);
    return value;
  }

  [[nodiscard]] PROXBASE_NOINLINE const double* partial_derivatives(
      const Argument& theta, std::span<const Index> wanted) const {
    const std::size_t count = wanted.size();
    const bool symmetric = theta.layout->symmetric;
    // The symmetric part needs the mirror image of each entry too.
    const std::span indices(indices_.take<Index>(2 * count), symmetric ? 2 * count : count);
    const Index p = matrix_.shape[0];
    std::ranges::copy(wanted, indices.begin());
    for (std::size_t e = count; e < indices.size(); ++e)
      indices[e] = wanted[e - count] % p * p + wanted[e - count] / p;
    auto* const entries = result_.take<double>(std::ssize(indices));
    hessian_.multiply_at(theta, indices, entries);
    for (std::size_t e = 0; e < indices.size(); ++e) entries[e] += linear_at(indices[e]);
    for (std::size_t e = 0; symmetric && e < count; ++e)
      entries[e] = entries[e] / 2 + entries[count + e] / 2;
    return entries;
  }

  void symmetrize(double* values) const {
    const linalg::MatrixView<double> square{values, matrix_.shape[0], matrix_.shape[0]};
    linalg::symmetrize<double>(square, square);
  }

  Parameter A_;
  Parameter B_;
  Parameter C_;
  Layout matrix_;
  /// Borrows the values of A_ and B_, which copies share.
  Kronecker hessian_;
  /// C, flattened.
  Parameter linear_;
  Workspace point_;
  Workspace result_;
  Workspace indices_;
};

}  // namespace proxbase
