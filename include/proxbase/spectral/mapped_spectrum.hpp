#pragma once

#include "proxbase/core/array/view.hpp"
#include "proxbase/linalg/partial/subspace_iteration.hpp"

namespace proxbase::spectral {

using linalg::Cut;
using linalg::MatrixView;

/// The matrix as it lies in memory. In C order that is its transpose, which has the same spectrum.
template <class T>
MatrixView<T> matrix_of(const View<T>& x) {
  const Layout& layout = *x.layout;
  return {x.data, layout.shape[layout.axis_at(0)], layout.shape[layout.axis_at(1)]};
}

/// Whether x is symmetric to √ε of its largest entry, plus `slack`. It must be finite.
template <class T>
bool is_symmetric(MatrixView<const T> x, double slack, std::string_view who) {
  const double largest = linalg::finite_magnitude(x, who);
  return linalg::asymmetry(x) <= std::sqrt(kEpsilon<T>) * largest + 2 * slack;
}

/// How to change the spectrum of a matrix.
template <class T>
struct Mapping {
  /// Values outside it become zero, and need not be computed.
  Cut cut;
  bool partial;
  /// Replaces the others, which it gets in descending order. It is called once.
  FunctionRef<void(View<T>)> replace;
  /// The function that errors name.
  std::string_view who;
};

/// A spectrum before and after a Mapping, and the fewest pairs that build the new matrix: those of
/// its nonzero values, or those whose change must be added to the old one.
template <Precision T>
class MappedSpectrum {
 public:
  void reserve(Index n) {
    n_ = n;
    arena_.lay_out([&] {
      before_ = arena_.array<T>(n);
      after_ = arena_.array<T>(n);
      chosen_ = arena_.array<Index>(n);
    });
  }

  /// How many values to compute when the cut keeps `kept`: all, if it pays to work with the others.
  [[nodiscard]] Index count_to_compute(Index kept) const {
    return n_ > kSmall && 5 * kept > 3 * n_ ? n_ : kept;
  }

  /// Maps the first `kept` of the `known` leading values, which `value(j)` gives.
  PROXBASE_NOINLINE void assign(Index known, Index kept, FunctionRef<T(Index)> value,
                                const Mapping<T>& mapping) {
    for (Index j = 0; j < known; ++j) {
      before_[j] = value(j);
      after_[j] = j < kept ? before_[j] : 0;
    }
    const Layout layout{{kept}};
    mapping.replace({after_, layout});
    largest_before_ = linalg::largest_magnitude<T>({before_, known, 1});
    largest_after_ = linalg::largest_magnitude<T>({after_, known, 1});
    if (std::isnan(largest_before_ + largest_after_))
      fail(mapping.who, "the spectrum of x or of its prox is not finite");

    Index changed = 0;
    rank_ = 0;
    for (Index j = 0; j < known; ++j) {
      changed += after_[j] != before_[j];
      rank_ += after_[j] != 0;
    }
    // The old matrix brings its own rounding errors, which must be small beside the new one.
    is_change_ = known == n_ && n_ > kSmall && changed < rank_ && is_accurate_with(1);
    count_ = 0;
    for (Index j = 0; j < known; ++j) {
      if (after_[j] != (is_change_ ? before_[j] : 0)) chosen_[count_++] = j;
    }
  }

  [[nodiscard]] Index rank() const { return rank_; }
  /// Whether the chosen pairs are to be added to the old matrix.
  [[nodiscard]] bool is_change() const { return is_change_; }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] std::span<const Index> chosen() const {
    return {chosen_, static_cast<std::size_t>(count_)};
  }

  // The old value of the j-th chosen pair, and its coefficient in the new matrix.
  [[nodiscard]] T value(Index j) const { return before_[chosen_[j]]; }
  [[nodiscard]] T weight(Index j) const { return after_[chosen_[j]] - (is_change_ ? value(j) : 0); }

  /// Whether the old matrix, times `factor`, may enter the new one without loss of accuracy.
  [[nodiscard]] bool is_accurate_with(T factor) const {
    return abs(factor) * largest_before_ <= 4 * largest_after_;
  }

 private:
  static constexpr Index kSmall = 16;

  linalg::Arena arena_;
  Index n_ = 0;
  T* before_ = nullptr;
  T* after_ = nullptr;
  Index* chosen_ = nullptr;
  Index count_ = 0;
  Index rank_ = 0;
  T largest_before_ = 0;
  T largest_after_ = 0;
  bool is_change_ = false;
};

}  // namespace proxbase::spectral
