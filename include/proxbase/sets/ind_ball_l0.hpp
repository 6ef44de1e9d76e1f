#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/algorithms/selection.hpp"
#include "proxbase/core/function.hpp"

namespace proxbase {

/// The indicator of the arrays with at most s nonzero entries, which is not convex.
///
/// Its prox keeps the s largest in magnitude, the earlier of equal ones, in linear time. With
/// `diagonal` false, the diagonal of a matrix is kept and not counted. With `symmetric`, x stands
/// for the symmetric matrix of its lower triangle, and s counts the entries of that triangle,
/// as it always does on a SymmetricSparseIterate.
class IndBallL0 : public ReadsNonzeros<IndBallL0> {
 public:
  explicit IndBallL0(Index s, bool diagonal = true, bool symmetric = false)
      : ReadsNonzeros("IndBallL0", {.proximable = true,
                                    .indicator = true,
                                    .permutation_invariant = diagonal && !symmetric,
                                    .sign_invariant = !symmetric,
                                    .homogeneous = true,
                                    .mirrors = symmetric,
                                    .differentiable_prox = !symmetric,
                                    .cost = 4}),
        s_(s),
        diagonal_(diagonal),
        symmetric_(symmetric) {
    if (s < 0) fail(name(), "s must not be negative, got ", s);
  }

  [[nodiscard]] Index s() const { return s_; }
  [[nodiscard]] bool diagonal() const { return diagonal_; }
  [[nodiscard]] bool symmetric() const { return symmetric_; }

  void check(const Layout& x) const {
    if (is_plain(x)) return;
    if (x.shape.rank() != 2 || (symmetric_ && x.shape[0] != x.shape[1])) {
      fail(name(), "x must be a ",
           symmetric_ ? "square matrix with symmetric=True" : "matrix with diagonal=False",
           ", got shape ", x.shape);
    }
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const auto [keys, free] = is_plain(*x.layout) ? Ranking<T>{x, 0} : rank(x);
    const double nonzeros = sum_of(keys, CountsAsNonzero{slack});
    return indicator_of(nonzeros - static_cast<double>(free) - static_cast<double>(s_));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> /*gamma*/, const View<T>& out,
                     bool /*with_value*/) const {
    const auto [keys, free] = is_plain(*x.layout) ? Ranking<T>{x, 0} : rank(x);
    if (!keep_largest(x, keys.data, Magnitude(), std::min(s_, x.size) + free, out, workspace_))
      return kNaN;
    if (reads_one_triangle(*x.layout)) mirror_lower_triangle(out);
    return 0;
  }

  [[nodiscard]] auto value_in_lanes(double slack) const {
    return [s = static_cast<double>(s_), slack](const auto& x) {
      return indicator_of(x.sum(CountsAsNonzero{slack}) - s);
    };
  }

  [[nodiscard]] auto prox_in_lanes(double /*gamma*/) const {
    return [s = s_](auto& x) { return keep_largest_of(x, s); };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> /*gamma*/, View<T> out) const {
    const auto [keys, free] = is_plain(*x.layout) ? Ranking<T>{x, 0} : rank(x);
    keep_largest(v, keys.data, Magnitude(), std::min(s_, x.size) + free, out, workspace_);
  }

 private:
  struct CountsAsNonzero {
    double slack;
    auto operator()(auto v) const { return select(abs(v) > slack, 1, zero_or_nan(v)); }
  };

  /// What competes for the s places, and how many entries are kept without one.
  template <class T>
  struct Ranking {
    View<const T> keys;
    Index free;
  };

  [[nodiscard]] bool reads_one_triangle(const Layout& x) const { return symmetric_ || x.symmetric; }
  [[nodiscard]] bool is_plain(const Layout& x) const { return diagonal_ && !reads_one_triangle(x); }

  /// Calls `visit(i, row, column)` on each entry.
  template <class Visit>
  static void for_each_cell(const Entries& x, Visit visit) {
    const Index columns = x.shape()[1];
    if (x.indices != nullptr) {
      for (Index i = 0; i < x.size; ++i) visit(i, x.indices[i] / columns, x.indices[i] % columns);
      return;
    }
    const bool by_rows = x.layout->order == Order::C;
    const Index length = x.shape()[by_rows ? 1 : 0];
    for (Index line = 0; line * length < x.size; ++line) {
      for (Index j = 0; j < length; ++j)
        visit(line * length + j, by_rows ? line : j, by_rows ? j : line);
    }
  }

  template <class T>
  Ranking<T> rank(const View<const T>& x) const {
    const View<T> keys(keys_.take<T>(x.size), x);
    // An entry off the diagonal of a symmetric matrix stands for two, so it weighs √2 times more.
    const bool one_triangle = reads_one_triangle(*x.layout);
    const T on_diagonal = one_triangle ? std::numbers::sqrt2_v<T> / 2 : 1;
    Index free = 0;
    for_each_cell(x, [&](Index i, Index row, Index column) {
      const T magnitude = min(abs(x[i]), std::numeric_limits<T>::max());
      if (row != column) {
        keys[i] = one_triangle && row < column ? zero_or_nan(magnitude) : magnitude;
      } else {
        keys[i] = diagonal_ ? magnitude * on_diagonal : magnitude + static_cast<T>(kInfinity);
        free += !diagonal_;
      }
    });
    return {keys, free};
  }

  template <class T>
  static void mirror_lower_triangle(const View<T>& x) {
    if (x.indices != nullptr) {
      // The mirror images end the list, in the order of their entries.
      Index image = x.size;
      for_each_cell(x, [&](Index, Index row, Index column) { image -= row < column; });
      for_each_cell(x, [&](Index i, Index row, Index column) {
        if (row > column) x[image++] = x[i];
      });
      return;
    }
    const Strided<T> matrix = Strided<T>::contiguous(x.data, *x.layout);
    for_each_cell(x, [&](Index i, Index row, Index column) {
      if (row < column) x[i] = x[column * matrix.strides[0] + row * matrix.strides[1]];
    });
  }

  Index s_;
  bool diagonal_;
  bool symmetric_;
  Workspace keys_;
  Workspace workspace_;
};

}  // namespace proxbase
