#pragma once

#include "proxbase/linalg/products.hpp"

namespace proxbase::linalg {

/// Eigenvalues are those of the symmetric part.
enum class Spectrum : std::uint8_t { Eigenvalues, SingularValues };

/// A copy of the latest of a sequence of matrices, which tells how far each is from the last.
template <Precision T>
class TrackedMatrix {
 public:
  void reset(Index rows, Index cols) {
    arena_.lay_out([&] {
      copy_ = arena_.matrix<T>(rows, cols);
      panel_ = arena_.matrix<T>(rows, kPanel);
    });
    set_zero(copy_);
  }

  [[nodiscard]] MatrixView<const T> view() const { return copy_; }

  /// Becomes factor · x, or its symmetric part. Returns a bound on the Frobenius norm of the
  /// change.
  PROXBASE_NOINLINE double update(MatrixView<const T> x, T factor, Spectrum spectrum) {
    double square = 0;
    for (Index first = 0; first < x.cols; first += kPanel) {
      const Index count = std::min(kPanel, x.cols - first);
      MatrixView<const T> mirrored = x.columns(first, count);
      if (spectrum == Spectrum::Eigenvalues) {
        copy(panel_.columns(0, count), transposed(x.block(first, 0, count, x.cols)));
        mirrored = panel_;
      }
      for (Index j = 0; j < count; ++j) {
        square += replace_by_sum(x.rows, copy_.column(first + j), factor / 2, x.column(first + j),
                                 mirrored.column(j));
      }
    }
    return std::sqrt(square) * (1 + static_cast<double>(x.rows) * kEpsilon<T>);
  }

 private:
  static constexpr Index kPanel = 32;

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

  Arena arena_;
  MatrixView<T> copy_;
  MatrixView<T> panel_;
};

}  // namespace proxbase::linalg
