#pragma once

#include "proxbase/linalg/operators/kronecker.hpp"
#include "proxbase/smooth/quadratic_function.hpp"

namespace proxbase {

/// The quadratic ⟨Θ, A Θ B⟩ / 2 + ⟨C, Θ⟩ of a p × q matrix Θ, or of that matrix flattened.
///
/// A and B are symmetric positive semidefinite, and the Hessian A ⊗ B is never formed. At a
/// SymmetricSparseIterate the gradient is the one over symmetric matrices: its symmetric part.
class KronQuadratic : public QuadraticForm<KronQuadratic> {
 public:
  KronQuadratic(const LinearOperator& A, const LinearOperator& B, const Parameter& C = {})
      : QuadraticForm("KronQuadratic", {.cost = 1 + static_cast<double>(A.rows() + B.rows()) / 4},
                      0),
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
    std::vector<double> linear(hessian_.size());
    for (Index i = 0; i < hessian_.size(); ++i) linear[i] = C.at(i, matrix_.shape);
    declare_linear_term(matrix_.shape, std::move(linear));
  }

  [[nodiscard]] LinearOperator A() const { return as_operator(A_); }
  [[nodiscard]] LinearOperator B() const { return as_operator(B_); }
  [[nodiscard]] const Parameter& C() const { return C_; }

  void check(const Layout& x) const {
    if (x.shape != Shape{hessian_.size()}) check_shape(x.shape);
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    if (!x.indices) return QuadraticForm::do_value(x, slack);
    const Argument theta = widened(x);
    double* const product = scratch(x.size);
    hessian_.multiply_at(theta, x.listed_indices(), product);
    return value_at_stored(theta, [&](Index e) { return product[e]; });
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    from_double(partial_derivatives(widened(x), out.listed_indices()), out);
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
  friend QuadraticForm;

  static LinearOperator as_operator(const Parameter& matrix) {
    const auto array = Strided<const double>::contiguous(matrix.values().data(), {matrix.shape()});
    return LinearOperator(
        std::make_shared<DenseStorage<double>>(array, std::make_shared<Parameter>(matrix)));
  }

  void multiply(const Argument& theta, double* out) const { hessian_.multiply(theta, out); }

  void adjust(const Layout& theta, double* gradient) const {
    const linalg::MatrixView<double> square{gradient, matrix_.shape[0], matrix_.shape[0]};
    if (theta.symmetric) linalg::symmetrize<double>(square, square);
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
    double* const entries = scratch(std::ssize(indices));
    hessian_.multiply_at(theta, indices, entries);
    for (std::size_t e = 0; e < indices.size(); ++e) entries[e] += linear_term()[indices[e]];
    for (std::size_t e = 0; symmetric && e < count; ++e)
      entries[e] = entries[e] / 2 + entries[count + e] / 2;
    return entries;
  }

  Parameter A_;
  Parameter B_;
  Parameter C_;
  Layout matrix_;
  /// Borrows the values of A_ and B_, which copies share.
  Kronecker hessian_;
  Workspace indices_;
};

}  // namespace proxbase
