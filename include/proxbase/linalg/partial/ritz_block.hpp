#pragma once

#include "proxbase/linalg/dense/svd.hpp"
#include "proxbase/linalg/dense/symmetric_eigen.hpp"
#include "proxbase/linalg/partial/lanczos.hpp"
#include "proxbase/linalg/partial/tracked_matrix.hpp"

namespace proxbase::linalg {

/// The interval on which a Chebyshev polynomial stays small.
struct DampedInterval {
  double center;
  double radius;

  /// The growth per degree of a component with eigenvalue t, up to a factor common to all t.
  [[nodiscard]] double gain(double t) const {
    const double distance = max(t - center, radius);
    return distance + std::sqrt(distance * distance - radius * radius);
  }
};

/// An orthonormal block that approximates the leading eigenvectors of an operator B: a symmetric
/// matrix A, or for singular values AᵀA with A tall.
template <Precision T>
class RitzBlock {
 public:
  explicit RitzBlock(Spectrum spectrum) : a_(spectrum) {}

  [[nodiscard]] TrackedMatrix<T>& matrix() { return a_; }

  /// Starts an empty block for matrices of the shape of x.
  void reset(MatrixView<const T> x, Index widest) {
    a_.reset(x);
    width_ = 0;
    arena_.lay_out([&] {
      for (auto* block : {&basis_, &image_, &spare_}) *block = arena_.matrix<T>(a_.cols(), widest);
      left_ = arena_.matrix<T>(a_.rows(), is_singular() ? widest + 1 : 0);
      rotation_ = arena_.matrix<T>(widest, widest);
      residuals_ = arena_.array<double>(widest);
    });
    qr_.reserve(a_.cols(), widest);
    is_singular() ? svd_.reserve_up_to(a_.rows(), widest) : eigen_.reserve(widest);
  }

  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] MatrixView<T> vectors() const { return basis_.columns(0, width_); }

  // What `rayleigh_ritz` finds: the Ritz values of A in descending order, the norms of their
  // residuals, and for singular values the left vectors.
  [[nodiscard]] std::span<const T> values() const { return values_; }
  [[nodiscard]] double residual(Index j) const { return residuals_[j]; }
  [[nodiscard]] MatrixView<T> left_vectors() const { return left_.columns(0, width_); }

  /// The eigenvalue of B that goes with a value of A, and the reverse.
  [[nodiscard]] double of_operator(double value) const {
    return is_singular() ? value * value : value;
  }
  [[nodiscard]] double of_matrix(double value) const {
    return is_singular() ? std::sqrt(max(value, 0)) : value;
  }

  void assign(MatrixView<const T> orthonormal) {
    width_ = orthonormal.cols;
    copy(vectors(), orthonormal);
  }

  void truncate(Index width) { width_ = width; }

  void widen(Index width, NormalSource& random) {
    random.fill(basis_.columns(width_, width - width_));
    width_ = width;
    orthonormalize(vectors());
  }

  /// y = B x
  void apply(T* y, const T* x) const {
    add_image({y, a_.cols(), 1}, {x, a_.cols(), 1}, 1, 0, left_.cols - 1);
  }

  /// Turns the block into the best approximate pairs within its span.
  PROXBASE_NOINLINE void rayleigh_ritz() {
    const MatrixView<T> rotation = rotation_.block(0, 0, width_, width_);
    const MatrixView<T> image = image_.columns(0, width_);
    const MatrixView<T> spare = spare_.columns(0, width_);
    if (is_singular()) {
      a_.multiply(left_vectors(), vectors());
      values_ = svd_.compute(left_vectors());
      svd_.write_u(left_vectors());
      svd_.write_v(rotation);
      a_.multiply_transposed(image, left_vectors());
    } else {
      a_.multiply(spare, vectors());
      multiply(rotation, transposed(vectors()), spare);
      values_ = eigen_.compute(rotation, rotation);
      multiply(image, spare, rotation);
    }
    multiply(spare, vectors(), rotation);
    std::swap(basis_, spare_);

    const Index n = basis_.rows;
    for (Index j = 0; j < width_; ++j) {
      T* const residual = spare_.data;
      std::copy_n(image.column(j), n, residual);
      axpy(n, -values_[j], basis_.column(j), residual);
      residuals_[j] = std::sqrt(dot(n, residual, residual));
      if (is_singular()) scale_into(n, values_[j], image.column(j), image.column(j));
    }
  }

  /// After `rayleigh_ritz`, multiplies the block by a Chebyshev polynomial in B. The first degree
  /// is free, since `rayleigh_ritz` left B times the block. Returns false, with the block empty, on
  /// overflow.
  [[nodiscard]] PROXBASE_NOINLINE bool filter(const DampedInterval& damped, Index degree) {
    const Index n = basis_.rows;
    const double gain = damped.gain(of_operator(values_[0]));
    const auto shift = static_cast<T>(damped.center);
    const auto step = static_cast<T>(2 / gain);
    const auto decay = static_cast<T>(std::pow(damped.radius / gain, 2));

    MatrixView<T> previous = vectors();
    MatrixView<T> current = image_.columns(0, width_);
    const auto accumulate = [&](MatrixView<T> to, T keep, T factor, MatrixView<T> from) {
      copy(to, to, keep);
      for (Index j = 0; j < width_; ++j) axpy(n, factor, from.column(j), to.column(j));
    };
    accumulate(current, step / 2, -shift * step / 2, previous);
    for (Index reached = 1; reached < degree; ++reached) {
      accumulate(previous, -decay, -shift * step, current);
      add_image(previous, current, step, 1, 0);
      std::swap(previous, current);
    }
    if (std::isnan(largest_magnitude<T>(current))) {
      width_ = 0;
      return false;
    }
    orthonormalize(current);
    return true;
  }

 private:
  [[nodiscard]] bool is_singular() const { return !a_.is_symmetric(); }

  /// y = alpha B x + beta y. For singular values, A x passes through `left_` from column `through`.
  void add_image(MatrixView<T> y, MatrixView<const T> x, T alpha, T beta, Index through) const {
    if (is_singular()) {
      a_.multiply(left_.columns(through, x.cols), x);
      x = left_.columns(through, x.cols);
    }
    a_.multiply_transposed(y, x, alpha, beta);
  }

  void orthonormalize(MatrixView<const T> from) {
    qr_.compute(from);
    qr_.write_q(vectors());
  }

  TrackedMatrix<T> a_;
  Index width_ = 0;
  Arena arena_;
  MatrixView<T> basis_;
  MatrixView<T> image_;
  MatrixView<T> spare_;
  MatrixView<T> left_;
  MatrixView<T> rotation_;
  std::span<const T> values_;
  double* residuals_ = nullptr;
  QR<T> qr_;
  SVD<T> svd_;
  SymmetricEigen<T> eigen_;
};

}  // namespace proxbase::linalg
