#pragma once

#include "proxbase/linalg/dense/products.hpp"

namespace proxbase::linalg {

/// Which values of a matrix are meant. Eigenvalues are those of its symmetric part.
enum class Spectrum : std::uint8_t { Eigenvalues, SingularValues };

/// A copy A of the latest of a sequence of matrices, which tells how far each is from the last. For
/// singular values A is tall. For eigenvalues it is symmetric, and of each panel of columns only
/// the part from the diagonal block down is kept, which halves the traffic to memory.
template <Precision T>
class TrackedMatrix {
 public:
  explicit TrackedMatrix(Spectrum spectrum) : is_symmetric_(spectrum == Spectrum::Eigenvalues) {}

  [[nodiscard]] bool is_symmetric() const { return is_symmetric_; }
  [[nodiscard]] Index rows() const { return tall().rows(); }
  [[nodiscard]] Index cols() const { return tall().cols(); }

  /// Becomes a zero matrix of the shape of x.
  void reset(MatrixView<const T> x) {
    arena_.lay_out([&] {
      copy_ = arena_.matrix<T>(x.rows, x.cols);
      mirrored_ = arena_.matrix<T>(x.rows, is_symmetric_ ? kPanel : 0);
    });
    for (Index first = 0; first < x.cols; first += kPanel) set_zero(panel(copy_, first));
  }

  /// Becomes factor · x, or its symmetric part. Returns a bound on the Frobenius norm of the
  /// change.
  PROXBASE_NOINLINE double update(MatrixView<const T> x, T factor) {
    double square = 0;
    for (Index first = 0; first < x.cols; first += kPanel) {
      const MatrixView<T> to = panel(copy_, first);
      const MatrixView<const T> from = panel(x, first);
      if (is_symmetric_) {
        copy(mirrored_.block(0, 0, to.rows, to.cols),
             transposed(x.block(first, first, to.cols, to.rows)));
      }
      for (Index j = 0; j < to.cols; ++j) {
        square += replace_by_sum(to.rows, to.column(j), factor / 2, from.column(j),
                                 is_symmetric_ ? mirrored_.column(j) : from.column(j));
      }
    }
    return std::sqrt(is_symmetric_ ? 2 * square : square) *
           (1 + static_cast<double>(x.rows) * kEpsilon<T>);
  }

  /// y = A x
  void multiply(MatrixView<T> y, MatrixView<const T> x) const {
    is_symmetric_ ? multiply_transposed(y, x) : linalg::multiply(y, tall(), x);
  }

  /// y = alpha Aᵀ x + beta y
  void multiply_transposed(MatrixView<T> y, MatrixView<const T> x, T alpha = 1, T beta = 0) const {
    if (!is_symmetric_) return linalg::multiply(y, transposed(tall()), x, alpha, beta);
    for (Index first = 0; first < copy_.cols; first += kPanel) {
      const MatrixView<T> a = panel(copy_, first);
      const Index below = a.rows - a.cols;
      const T keep = first == 0 ? beta : 1;
      linalg::multiply(y.block(first, 0, a.cols, y.cols), transposed(a),
                       x.block(first, 0, a.rows, x.cols), alpha, keep);
      linalg::multiply(y.block(first + a.cols, 0, below, y.cols), a.block(a.cols, 0, below, a.cols),
                       x.block(first, 0, a.cols, x.cols), alpha, keep);
    }
  }

 private:
  static constexpr Index kPanel = 32;

  [[nodiscard]] Operand<T> tall() const { return {copy_, copy_.rows < copy_.cols}; }

  template <class U>
  [[nodiscard]] MatrixView<U> panel(MatrixView<U> a, Index first) const {
    const Index top = is_symmetric_ ? first : 0;
    return a.block(top, first, a.rows - top, std::min(kPanel, a.cols - first));
  }

  /// to = factor (a + b). Returns the squared length of the change.
  PROXBASE_KERNEL static double replace_by_sum(Index n, T* to, T factor, const T* a, const T* b) {
    PackSum<T> square;
    for_each_pack<T>(n, [&](auto lanes) {
      const Pack<T> entries = lanes.load(a) * factor + lanes.load(b) * factor;
      const Pack<T> change = entries - lanes.load(to);
      lanes.store(to, entries);
      square.add(change * change);
    });
    return square.total();
  }

  bool is_symmetric_;
  Arena arena_;
  MatrixView<T> copy_;
  MatrixView<T> mirrored_;
};

}  // namespace proxbase::linalg
