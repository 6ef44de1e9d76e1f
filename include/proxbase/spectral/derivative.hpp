#pragma once

#include "proxbase/linalg/dense/svd.hpp"
#include "proxbase/linalg/dense/symmetric_eigen.hpp"
#include "proxbase/spectral/gram_spectrum.hpp"

namespace proxbase::spectral {

/// A map g of a spectrum, which must not depend on the order of the values.
template <class T>
struct SpectrumMap {
  /// Replaces the values by their images.
  FunctionRef<void(View<T>)> replace;
  /// Writes the derivative at the values along a direction.
  FunctionRef<void(View<const T>, View<const T>, View<T>)> derivative;
  std::string_view who;
  /// Values outside it become zero.
  Cut cut = {};
};

/// The derivative of a function of a matrix that maps its spectrum and keeps its vectors. In the
/// basis of those vectors, the diagonal follows the derivative of the map, and each other entry is
/// multiplied by a divided difference (Daleckii and Krein).
template <Precision T>
class SpectralDerivative {
 public:
  PROXBASE_NOINLINE void of_eigenvalues(MatrixView<const T> x, MatrixView<const T> v,
                                        const SpectrumMap<T>& map, MatrixView<T> out) {
    lay_out(x.rows, x.rows);
    eigen_.reserve(x.rows);
    eigen_.reduce(x, map.who);
    const std::span<const T> values = eigen_.values(x.rows);
    eigen_.write_vectors(right_);
    linalg::multiply<T>(moved_, v, right_);
    linalg::multiply<T>(core_, transposed(right_), moved_);
    differentiate(values, map, false);
    linalg::multiply<T>(moved_, right_, core_);
    linalg::multiply<T>(out, moved_, transposed(right_));
    linalg::symmetrize(out, out);
  }

  PROXBASE_NOINLINE void of_singular_values(MatrixView<const T> x, MatrixView<const T> v,
                                            const SpectrumMap<T>& map, MatrixView<T> out) {
    const linalg::Operand<T> tall(x, x.rows < x.cols);
    const Index k = tall.cols();
    lay_out(tall.rows(), k);
    svd_.reserve(x.rows, x.cols);
    eigen_.reserve(k);
    const bool by_gram = decompose_gram(tall, map);
    if (!by_gram) decompose(tall, map);
    const std::span<const T> values(values_, k);
    linalg::multiply<T>(moved_, linalg::Operand<T>(v, tall.is_transposed), right_);
    linalg::multiply<T>(core_, transposed(left_), moved_);
    linalg::copy<T>(within_, core_);
    differentiate(values, map, true);
    // What v has outside the span of the left vectors grows as each value does. So all of v does,
    // and the part within the span is taken back.
    for (Index j = 0; j < k; ++j) {
      const T growth = tall.rows() > k || by_gram ? quotient(images_[j], values[j], j) : 0;
      linalg::scale_into(tall.rows(), growth, moved_.column(j), moved_.column(j));
      linalg::axpy(k, -growth, within_.column(j), core_.column(j));
    }
    linalg::multiply<T>(moved_, left_, core_, 1, 1);
    const auto [first, second] =
        tall.is_transposed ? std::pair(right_, moved_) : std::pair(moved_, right_);
    linalg::multiply<T>(out, first, transposed(second));
  }

 private:
  void lay_out(Index rows, Index k) {
    arena_.lay_out([&] {
      left_ = arena_.matrix<T>(rows, k);
      moved_ = arena_.matrix<T>(rows, k);
      right_ = arena_.matrix<T>(k, k);
      core_ = arena_.matrix<T>(k, k);
      within_ = arena_.matrix<T>(k, k);
      for (T** vector : {&values_, &images_, &direction_, &diagonal_, &limits_})
        *vector = arena_.array<T>(k);
    });
  }

  void decompose(const linalg::Operand<T>& a, const SpectrumMap<T>& map) {
    std::ranges::copy(svd_.compute(a, map.who), values_);
    svd_.write_u(left_);
    svd_.write_v(right_);
  }

  /// By the eigenvectors of AᵀA, if that is accurate. The left vectors A v / σ of small values are
  /// then far from orthonormal. But the map drops those values, so only σ times each vector counts.
  bool decompose_gram(const linalg::Operand<T>& a, const SpectrumMap<T>& map) {
    const auto all = [&](Index /*kept*/) { return a.cols(); };
    const auto gram = gram_spectrum<T>(a, map.cut, all, eigen_, core_, map.who);
    if (!gram) return false;
    eigen_.write_vectors(right_);
    linalg::multiply<T>(left_, a, right_);
    const auto noise = static_cast<T>(kEpsilon<T> * gram->squares[0]);
    for (Index j = 0; j < a.cols(); ++j) {
      values_[j] = std::sqrt(max(gram->squares[j], noise));
      linalg::scale_into(a.rows(), 1 / values_[j], left_.column(j), left_.column(j));
    }
    return true;
  }

  /// A divided difference, or its limit at value j where that is all rounding.
  [[nodiscard]] T quotient(T rise, T run, Index j) const {
    return abs(run) > close_ ? rise / run : limits_[j];
  }

  /// Turns the direction in `core_` into the derivative.
  void differentiate(std::span<const T> values, const SpectrumMap<T>& map, bool is_singular) {
    const Index k = std::ssize(values);
    const Layout layout{{k}};
    close_ =
        static_cast<T>(std::sqrt(kEpsilon<T>) / 8 * max(abs(values.front()), abs(values.back())));
    std::ranges::copy(values, images_);
    map.replace({images_, layout});
    for (Index j = 0; j < k; ++j) direction_[j] = core_(j, j);
    map.derivative({values.data(), layout}, {direction_, layout}, {diagonal_, layout});

    // Moving two equal values apart shows the limit for their cluster, and by symmetry affects no
    // other. A zero singular value has its own mirror image as a partner.
    const auto starts_cluster = [&](Index j) {
      return j == 0 || values[j - 1] - values[j] > close_;
    };
    std::fill_n(direction_, k, 0);
    for (Index j = 0; j < k; ++j) {
      const bool has_twin = j + 1 < k && !starts_cluster(j + 1);
      if (starts_cluster(j) && (has_twin || (is_singular && values[j] <= close_)))
        direction_[j] = 1;
      if (starts_cluster(j) && has_twin) direction_[j + 1] = -1;
    }
    map.derivative({values.data(), layout}, {direction_, layout}, {limits_, layout});

    for (Index j = 0; j < k; ++j) {
      if (!starts_cluster(j)) limits_[j] = limits_[j - 1];
      core_(j, j) = diagonal_[j];
      for (Index i = 0; i < j; ++i) {
        const T even = (core_(i, j) + core_(j, i)) / 2 *
                       quotient(images_[i] - images_[j], values[i] - values[j], j);
        const T odd = is_singular ? (core_(i, j) - core_(j, i)) / 2 *
                                        quotient(images_[i] + images_[j], values[i] + values[j], j)
                                  : 0;
        core_(i, j) = even + odd;
        core_(j, i) = even - odd;
      }
    }
  }

  linalg::SymmetricEigen<T> eigen_;
  linalg::SVD<T> svd_;
  linalg::Arena arena_;
  MatrixView<T> left_;
  MatrixView<T> right_;
  MatrixView<T> moved_;
  MatrixView<T> core_;
  MatrixView<T> within_;
  T* values_ = nullptr;
  T* images_ = nullptr;
  T* direction_ = nullptr;
  T* diagonal_ = nullptr;
  T* limits_ = nullptr;
  T close_ = 0;
};

}  // namespace proxbase::spectral
