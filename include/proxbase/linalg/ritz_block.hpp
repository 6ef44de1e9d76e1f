#pragma once

#include "proxbase/linalg/lanczos_bound.hpp"
#include "proxbase/linalg/svd.hpp"
#include "proxbase/linalg/symmetric_eigen.hpp"
#include "proxbase/linalg/tracked_matrix.hpp"

namespace proxbase::linalg {

/// The interval on which a Chebyshev polynomial stays small.
struct DampedInterval {
  double center;
  double radius;

  /// What each degree multiplies a component at t by, up to a factor common to all t.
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
  explicit RitzBlock(Spectrum spectrum) : is_singular_(spectrum == Spectrum::SingularValues) {}

  /// Starts an empty block for a matrix that stays where it is, though its entries may change.
  void reset(MatrixView<const T> a, Index widest) {
    a_ = {a, a.rows < a.cols};
    width_ = 0;
    arena_.lay_out([&] {
      for (auto* block : {&basis_, &image_, &spare_}) *block = arena_.matrix<T>(a_.cols(), widest);
      left_ = arena_.matrix<T>(a_.rows(), is_singular_ ? widest + 1 : 0);
      rotation_ = arena_.matrix<T>(widest, widest);
      residuals_ = arena_.array<double>(widest);
    });
    qr_.reserve(a_.cols(), widest);
    is_singular_ ? svd_.reserve_up_to(a_.rows(), widest) : eigen_.reserve(widest);
  }

  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] MatrixView<T> vectors() const { return basis_.columns(0, width_); }

  // What `rotate` finds: the Ritz values of A in descending order, the norms of their residuals,
  // and for singular values the left vectors.
  [[nodiscard]] std::span<const T> values() const { return values_; }
  [[nodiscard]] double residual(Index j) const { return residuals_[j]; }
  [[nodiscard]] MatrixView<T> left_vectors() const { return left_.columns(0, width_); }

  /// The eigenvalue of B that goes with a value of A, and the reverse.
  [[nodiscard]] double of_operator(double value) const {
    return is_singular_ ? value * value : value;
  }
  [[nodiscard]] double of_matrix(double value) const {
    return is_singular_ ? std::sqrt(max(value, 0)) : value;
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
    T* const between = is_singular_ ? left_.column(left_.cols - 1) : y;
    multiply_vector(between, a_, x);
    if (is_singular_) multiply_vector(y, transposed(a_), between);
  }

  /// The Rayleigh–Ritz step: turns the block into the best approximate pairs within its span.
  PROXBASE_NOINLINE void rotate() {
    const MatrixView<T> rotation = rotation_.block(0, 0, width_, width_);
    const MatrixView<T> image = image_.columns(0, width_);
    const MatrixView<T> spare = spare_.columns(0, width_);
    if (is_singular_) {
      multiply(left_vectors(), a_, vectors());
      values_ = svd_.compute(left_vectors());
      svd_.write_u(left_vectors());
      svd_.write_v(rotation);
      multiply(image, transposed(a_), left_vectors());
    } else {
      // A is its own transpose, whose product reads memory in order.
      multiply(spare, transposed(a_), vectors());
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
      add_multiple(n, -values_[j], basis_.column(j), residual);
      residuals_[j] = std::sqrt(dot(n, residual, residual));
      if (is_singular_) assign_multiple(n, values_[j], image.column(j), image.column(j));
    }
  }

  /// After `rotate`, multiplies the block by a Chebyshev polynomial in B. The first degree is free,
  /// since `rotate` left B times the block. Returns false, with the block empty, on overflow.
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
      for (Index j = 0; j < width_; ++j) add_multiple(n, factor, from.column(j), to.column(j));
    };
    accumulate(current, step / 2, -shift * step / 2, previous);
    for (Index reached = 1; reached < degree; ++reached) {
      accumulate(previous, -decay, -shift * step, current);
      if (is_singular_) multiply(left_vectors(), a_, current);
      multiply(previous, transposed(a_), is_singular_ ? left_vectors() : current, step, 1);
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
  void orthonormalize(MatrixView<const T> from) {
    qr_.compute(from);
    qr_.write_q(vectors());
  }

  bool is_singular_;
  Operand<T> a_ = MatrixView<T>();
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
