#pragma once

#include "proxbase/spectral/gram_spectrum.hpp"

namespace proxbase::spectral {

/// Changes the singular values of a matrix, and keeps its singular vectors. Below, A is the matrix
/// or its transpose, whichever is tall, and the result is L Vᵀ with the weights put in L.
template <Precision T>
class SingularValueMap {
 public:
  static constexpr bool kIsSymmetric = false;

  void reserve_values(MatrixView<const T> x) { svd_.reserve(x.rows, x.cols); }

  std::span<const T> values(MatrixView<const T> x, std::string_view who) {
    return svd_.compute_values(x, who);
  }

  /// `out` may be x.
  PROXBASE_NOINLINE void apply(MatrixView<const T> x, const Mapping<T>& mapping,
                               MatrixView<T> out) {
    const linalg::Operand<T> a(x, x.rows < x.cols);
    spectrum_.reserve(a.cols());
    arena_.lay_out([&] {
      left_ = arena_.matrix<T>(a.rows(), a.cols());
      right_ = arena_.matrix<T>(a.cols(), a.cols());
    });

    if (mapping.partial && leading_.compute(x, mapping.cut, mapping.who)) {
      take_leading(mapping);
    } else {
      svd_.reserve(x.rows, x.cols);
      eigen_.reserve(a.cols());
      if (!decompose_gram(a, mapping)) decompose(a, mapping);
      // After a change the rank is too high to start from, and so these columns are not read.
      if (mapping.partial) leading_.restart_from(right_.columns(0, spectrum_.rank()));
    }

    if (spectrum_.is_change()) linalg::copy(out, x);
    const auto [first, second] =
        a.is_transposed ? std::pair(right(), left()) : std::pair(left(), right());
    linalg::multiply(out, first, transposed(second), 1, spectrum_.is_change());
  }

 private:
  [[nodiscard]] MatrixView<T> left() const { return left_.columns(0, spectrum_.count()); }
  [[nodiscard]] MatrixView<T> right() const { return right_.columns(0, spectrum_.count()); }

  void take_leading(const Mapping<T>& mapping) {
    const Index rank = leading_.rank();
    spectrum_.assign(rank, rank, [&](Index j) { return leading_.value(j); }, mapping);
    for (Index j = 0; j < spectrum_.count(); ++j) {
      const Index pair = spectrum_.chosen()[j];
      linalg::copy(left_.columns(j, 1), leading_.left_vectors().columns(pair, 1),
                   spectrum_.weight(j));
      linalg::copy(right_.columns(j, 1), leading_.vectors().columns(pair, 1));
    }
  }

  /// By the eigenvectors of AᵀA. Returns false, having mapped nothing, unless that is accurate.
  bool decompose_gram(const linalg::Operand<T>& a, const Mapping<T>& mapping) {
    const auto count_for = [&](Index kept) { return spectrum_.count_to_compute(kept); };
    const auto gram = gram_spectrum<T>(a, mapping.cut, count_for, eigen_, right_, mapping.who);
    if (!gram) return false;
    // A dropped value enters only as a ratio to itself, so any positive number will do for a lost
    // one.
    const auto root = [&](Index j) {
      return std::sqrt(max(gram->squares[j], std::numeric_limits<T>::min()));
    };
    spectrum_.assign(std::ssize(gram->squares), gram->kept, root, mapping);
    eigen_.write_vectors(spectrum_.chosen(), right());
    derive_left(a);
    return true;
  }

  void decompose(const linalg::Operand<T>& a, const Mapping<T>& mapping) {
    const auto values = svd_.compute(a, mapping.who);
    const Index above =
        std::ranges::count_if(values, [&](T v) { return v > mapping.cut.threshold; });
    spectrum_.assign(
        a.cols(), std::min(above, mapping.cut.rank), [&](Index j) { return values[j]; }, mapping);
    svd_.write_v(right(), spectrum_.chosen());

    bool is_derivable = true;
    for (Index j = 0; j < spectrum_.count(); ++j)
      is_derivable &= spectrum_.is_accurate_with(ratio(j));
    if (is_derivable) return derive_left(a);
    svd_.write_u(left(), spectrum_.chosen());
    for (Index j = 0; j < spectrum_.count(); ++j) scale_left(j, spectrum_.weight(j));
  }

  /// U = A V / σ, which spares transforming U back.
  void derive_left(const linalg::Operand<T>& a) {
    linalg::multiply(left(), a, right());
    for (Index j = 0; j < spectrum_.count(); ++j) scale_left(j, ratio(j));
  }

  [[nodiscard]] T ratio(Index j) const { return spectrum_.weight(j) / spectrum_.value(j); }

  void scale_left(Index j, T factor) {
    linalg::scale_into(left_.rows, factor, left_.column(j), left_.column(j));
  }

  linalg::SVD<T> svd_;
  linalg::SymmetricEigen<T> eigen_;
  linalg::SubspaceIteration<T> leading_{linalg::Spectrum::SingularValues};
  MappedSpectrum<T> spectrum_;
  linalg::Arena arena_;
  MatrixView<T> left_;
  MatrixView<T> right_;
};

}  // namespace proxbase::spectral
