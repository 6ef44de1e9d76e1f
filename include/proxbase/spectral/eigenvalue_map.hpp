#pragma once

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/spectral/mapped_spectrum.hpp"

namespace proxbase::spectral {

/// Changes the eigenvalues of the symmetric part of a matrix, and keeps its eigenvectors.
template <Precision T>
class EigenvalueMap {
 public:
  static constexpr bool kIsSymmetric = true;

  void reserve_values(MatrixView<const T> x) { eigen_.reserve(x.rows); }

  std::span<const T> values(MatrixView<const T> x, std::string_view who) {
    eigen_.reduce(x, who);
    return eigen_.values(x.rows);
  }

  /// True only if no eigenvalue is below zero by more than `rounding` times the largest. It takes a
  /// fraction of the time of `values`.
  bool is_semidefinite(MatrixView<const T> x, double rounding) {
    T largest = 0;
    for (Index j = 0; j < x.rows; ++j) largest = max(largest, x(j, j));
    return x.rows > 0 && cholesky_.compute(x, static_cast<T>(rounding * largest));
  }

  /// `out` may be x. It comes out symmetric bit for bit.
  PROXBASE_NOINLINE void apply(MatrixView<const T> x, const Mapping<T>& mapping,
                               MatrixView<T> out) {
    const Index n = x.rows;
    spectrum_.reserve(n);
    arena_.lay_out([&] { vectors_ = arena_.matrix<T>(n, n); });
    if (mapping.partial && leading_.compute(x, mapping.cut, mapping.who)) {
      const Index rank = leading_.rank();
      spectrum_.assign(rank, rank, [&](Index j) { return leading_.value(j); }, mapping);
      for (Index j = 0; j < spectrum_.count(); ++j)
        std::copy_n(leading_.vectors().column(spectrum_.chosen()[j]), n, vectors_.column(j));
    } else {
      decompose(x, mapping);
    }
    rebuild(x, out);
  }

 private:
  void decompose(MatrixView<const T> x, const Mapping<T>& mapping) {
    eigen_.reduce(x, mapping.who);
    const Index kept = std::min(eigen_.count_above(mapping.cut.threshold), mapping.cut.rank);
    const auto values = eigen_.values(spectrum_.count_to_compute(kept));
    spectrum_.assign(std::ssize(values), kept, [&](Index j) { return values[j]; }, mapping);
    eigen_.write_vectors(spectrum_.chosen(), vectors_.columns(0, spectrum_.count()));
    // After a change the rank is too high to start from, and so these columns are not read.
    if (mapping.partial) leading_.restart_from(vectors_.columns(0, spectrum_.rank()));
  }

  /// Σ wⱼ vⱼ vⱼᵀ = P Pᵀ − N Nᵀ, where P and N hold √|wⱼ| vⱼ for the weights of each sign.
  void rebuild(MatrixView<const T> x, MatrixView<T> out) {
    const Index n = x.rows;
    Index positive = 0;
    for (Index j = 0; j < spectrum_.count(); ++j) {
      T* const vector = vectors_.column(j);
      linalg::scale_into(n, std::sqrt(abs(spectrum_.weight(j))), vector, vector);
      if (spectrum_.weight(j) > 0 && positive++ < j)
        std::swap_ranges(vector, vector + n, vectors_.column(positive - 1));
    }
    const Index negative = spectrum_.count() - positive;

    if (spectrum_.is_change()) linalg::symmetrize(out, x);
    if (positive > 0 || !spectrum_.is_change())
      linalg::multiply_by_transpose(out, vectors_.columns(0, positive), 1, spectrum_.is_change());
    if (negative > 0)
      linalg::multiply_by_transpose(out, vectors_.columns(positive, negative), -1, 1);
  }

  linalg::SymmetricEigen<T> eigen_;
  linalg::Cholesky<T> cholesky_;
  linalg::SubspaceIteration<T> leading_{linalg::Spectrum::Eigenvalues};
  MappedSpectrum<T> spectrum_;
  linalg::Arena arena_;
  MatrixView<T> vectors_;
};

}  // namespace proxbase::spectral
