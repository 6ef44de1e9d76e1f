#pragma once

#include <complex>

#include "proxbase/linalg/sparse/sparse_system.hpp"

namespace proxbase {

template <class X>
concept ComplexEigenMatrix = EigenMatrix<X> && Eigen::NumTraits<typename X::Scalar>::IsComplex == 1;

/// A matrix that may be complex. As a LinearOperator it is the real part. A complex one that has
/// entries owns them.
class ComplexOperator : public LinearOperator {
 public:
  /// Adds to `out` the product of the matrix, or of its conjugate transpose, with the `width`
  /// columns of x. Both are in C order.
  using Product = std::function<void(Direction, const std::complex<double>* x,
                                     std::complex<double>* out, Index width)>;

  // NOLINTBEGIN(google-explicit-constructor,bugprone-forwarding-reference-overload)
  ComplexOperator(LinearOperator real) : LinearOperator(std::move(real)) {}

  template <class X>
    requires(EigenMatrix<std::remove_cvref_t<X>> && !ComplexEigenMatrix<std::remove_cvref_t<X>>)
  ComplexOperator(X&& x) : LinearOperator(std::forward<X>(x)) {}

  template <ComplexEigenMatrix X>
  ComplexOperator(const X& x) : ComplexOperator(x.real(), x.imag()) {}
  // NOLINTEND(google-explicit-constructor,bugprone-forwarding-reference-overload)

  /// From two parts of one shape, both dense or both sparse.
  ComplexOperator(const LinearOperator& real, const LinearOperator& imag)
      : LinearOperator(real.copy()), imag_(imag.copy()) {}

  /// A matrix that is known only by its products.
  ComplexOperator(Index rows, Index cols, Product product, Owner origin = {})
      : LinearOperator(std::make_shared<ImplicitStorage>(rows, cols, refuse_real_product),
                       std::move(origin)),
        product_(std::move(product)) {}

  [[nodiscard]] bool is_complex() const { return imag_ || product_; }
  /// The imaginary part, if the matrix is complex and has entries.
  [[nodiscard]] const std::optional<LinearOperator>& imag() const { return imag_; }

  void validate_parts(std::string_view who, std::string_view name) const {
    validate(who, name);
    if (imag_) imag_->validate(who, name);
  }

  /// The real matrix that does to the pairs of `width` columns, flat, what this complex one does to
  /// those columns. Its transpose stands for the conjugate transpose. `intercept` adds a last
  /// column of ones to the complex matrix.
  [[nodiscard]] PROXBASE_NOINLINE LinearOperator on_pairs(Index width,
                                                          bool intercept = false) const {
    const Shape shape{2 * rows() * width, 2 * (cols() + Index{intercept}) * width};
    if (product_) return implicit_on_pairs(shape, width, intercept);
    const auto for_each_real_entry = [&](EntryVisitor visit) {
      const auto add = [&](Index i, Index j, double value, Index is_imaginary) {
        for (Index c = 0; c < width; ++c) {
          const Index row = 2 * (i * width + c);
          const Index column = 2 * (j * width + c);
          visit(row + is_imaginary, column, value);
          visit(row + 1 - is_imaginary, column + 1, is_imaginary == 1 ? -value : value);
        }
      };
      for_each_entry([&](Index i, Index j, double value) { add(i, j, value, 0); });
      imag_->for_each_entry([&](Index i, Index j, double value) { add(i, j, value, 1); });
      for (Index i = 0; intercept && i < rows(); ++i) add(i, cols(), 1, 0);
    };
    if (is_sparse() || width > 1) return sparse_matrix(shape[0], shape[1], for_each_real_entry);
    std::vector<double> entries(shape.size());
    for_each_real_entry([&](Index i, Index j, double value) { entries[i * shape[1] + j] = value; });
    return holding(std::move(entries), {shape});
  }

 private:
  static void refuse_real_product(Direction /*direction*/, const double* /*x*/, double* /*out*/,
                                  Index /*width*/) {
    fail<TypeError>("LinearOperator", "a complex operator has no real products");
  }

  [[nodiscard]] LinearOperator implicit_on_pairs(const Shape& shape, Index width,
                                                 bool intercept) const {
    const auto of_vector = [product = product_, n = rows() * width, last = cols() * width, width,
                            intercept](Direction direction, const double* from, double* to) {
      const auto* const x = reinterpret_cast<const std::complex<double>*>(from);
      auto* const out = reinterpret_cast<std::complex<double>*>(to);
      product(direction, x, out, width);
      for (Index i = 0; intercept && i < n; ++i) {
        const Index own = last + i % width;
        direction == Direction::Forward ? out[i] += x[own] : out[own] += x[i];
      }
    };
    const auto of_matrix = [of_vector, shape](Direction direction, const double* x, double* out,
                                              Index count) {
      if (count == 1) return of_vector(direction, x, out);
      const bool forward = direction == Direction::Forward;
      const auto from = Eigen::MatrixXd::Map(x, count, shape[forward ? 1 : 0]);
      auto to = Eigen::MatrixXd::Map(out, count, shape[forward ? 0 : 1]);
      for (Index k = 0; k < count; ++k) {
        const Eigen::RowVectorXd vector = from.row(k);
        Eigen::RowVectorXd image = to.row(k);
        of_vector(direction, vector.data(), image.data());
        to.row(k) = image;
      }
    };
    return LinearOperator(std::make_shared<ImplicitStorage>(shape[0], shape[1], of_matrix));
  }

  std::optional<LinearOperator> imag_;
  Product product_;
};

}  // namespace proxbase
