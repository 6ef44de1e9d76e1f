#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/function.hpp"

namespace proxbase {

/// The indicator of the Toeplitz matrices, which are constant along each diagonal.
///
/// Its prox replaces each diagonal by its mean. With `symmetric` the matrix is square, and opposite
/// diagonals share their mean.
class IndToeplitz : public Function<IndToeplitz> {
 public:
  explicit IndToeplitz(bool symmetric = false)
      : Function("IndToeplitz", {.proximable = true,
                                 .convex = true,
                                 .indicator = true,
                                 .homogeneous = true,
                                 .differentiable_prox = true,
                                 .cost = 2}),
        symmetric_(symmetric) {}

  [[nodiscard]] bool symmetric() const { return symmetric_; }

  void check(const Layout& x) const {
    if (x.shape.rank() != 2 || (symmetric_ && x.shape[0] != x.shape[1])) {
      fail(name(), "x must be a ", symmetric_ ? "square " : "", "matrix, got shape ", x.shape);
    }
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    if (is_exactly_toeplitz(x)) return 0;
    const double size = norm_linf<T>(x);
    if (x.size == 0 || !std::isfinite(size)) return size;
    const auto [lines, length] = extents(x);
    const double* const means = diagonal_means(x);
    const double tolerance = 2 * slack + kMembership<T> * size;
    Index outside = 0;
    for (Index line = 0; line < lines; ++line) {
      for (Index j = 0; j < length; ++j)
        outside += abs(x[line * length + j] - means[j - line]) > tolerance;
    }
    return indicator_of(static_cast<double>(outside));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    if (x.size == 0) return;
    const auto [lines, length] = extents(x);
    const double* const means = diagonal_means(x);
    for (Index line = 0; line < lines; ++line)
      std::copy_n(means - line, length, out.data + line * length);
  }

  template <class T>
  void do_prox_jvp(View<const T> /*x*/, View<const T> v, Step<T> gamma, View<T> out) const {
    do_prox(v, gamma, out);
  }

 private:
  /// The transpose of a Toeplitz matrix is one, so rows and columns are alike: lines in memory.
  static std::pair<Index, Index> extents(const Entries& x) {
    return {x.shape()[x.layout->axis_at(1)], x.shape()[x.layout->axis_at(0)]};
  }

  /// One pass settles a projection. An entry that is not finite makes a difference that is not
  /// zero.
  template <class T>
  [[nodiscard]] bool is_exactly_toeplitz(const View<const T>& x) const {
    const auto [lines, length] = extents(x);
    const auto gap = [](auto a, auto b) { return abs(a - b); };
    // Two corners are alone on their diagonals, as is every entry of a single row or column.
    if (lines < 2 || length < 2 || !std::isfinite(x[length - 1] + x[x.size - length])) return false;
    for (Index line = 1; line < lines; ++line) {
      const Index start = line * length;
      if (symmetric_ && x[start] != x[line]) return false;
      if (sum_of(x.part(start + 1, length - 1), gap, &x[start - length]) != 0) return false;
    }
    return true;
  }

  /// Indexed by the place in the line less the line. Each diagonal is summed relative to its first
  /// entry, so a Toeplitz matrix is its own projection exactly.
  template <class T>
  const double* diagonal_means(const View<const T>& x) const {
    const auto [lines, length] = extents(x);
    double* const means = workspace_.take<double>(2 * (lines + length)) + lines;
    double* const sums = means + length + lines;
    for (Index d = 1 - lines; d < length; ++d) {
      means[d] = d < 0 ? x[-d * length] : x[d];
      sums[d] = 0;
    }
    for (Index line = 0; line < lines; ++line) {
      const T* const entries = x.data + line * length;
      const double* __restrict const firsts = means - line;
      double* __restrict const totals = sums - line;
      for (Index j = 0; j < length; ++j) totals[j] += entries[j] - firsts[j];
    }
    for (Index d = 1 - lines; d < length; ++d) {
      means[d] +=
          sums[d] / static_cast<double>(std::min(lines, length - d) - std::max<Index>(0, -d));
    }
    for (Index d = 1; symmetric_ && d < length; ++d)
      means[d] = means[-d] = (means[d] + means[-d]) / 2;
    return means;
  }

  bool symmetric_;
  Workspace workspace_;
};

}  // namespace proxbase
