#pragma once

#include "proxbase/core/workspace.hpp"
#include "proxbase/simd/mask.hpp"

namespace proxbase::linalg {

/// The eigenvalues of a symmetric tridiagonal matrix T, numbered from the largest, to a rounding of
/// its norm. Bisection finds several packs of them at a time, at O(n) for each.
class Bisection {
  using Lanes = Pack<double>;
  /// Packs bisected together, to hide the latency of the recurrence.
  static constexpr Index kChains = 4;

 public:
  /// `write_largest` may write this many values more than it is asked for.
  static constexpr Index kBatch = kChains * Lanes::width;

  void reserve(Index n) { rows_ = memory_.take<Row>(n); }

  /// T has `diagonal(i)` in row i, and `beside(i)` between rows i and i + 1.
  template <class Diagonal, class Beside>
  void assign(Index n, const Diagonal& diagonal, const Beside& beside) {
    reserve(n_ = n);
    const auto above = [&](Index i) -> double { return i > 0 && i < n ? beside(i - 1) : 0; };
    norm_ = 0;
    for (Index i = 0; i < n; ++i)
      norm_ = max(norm_, abs<double>(diagonal(i)) + abs(above(i + 1)) + abs(above(i)));
    unit_ = std::ldexp(1, -std::ilogb(max(norm_, std::numeric_limits<double>::min())));
    for (Index i = 0; i < n; ++i) {
      const double coupling = above(i) * unit_;
      rows_[i] = {diagonal(i) * unit_, -max(coupling * coupling, kLeastCoupling)};
    }
  }

  /// At least the magnitude of every eigenvalue, and at most three times the largest.
  [[nodiscard]] double norm() const { return norm_; }

  [[nodiscard]] Index count_above(double level) const {
    return static_cast<Index>(counts_above(clamp(level * unit_ + 0.0, -4, 4))[0]);
  }

  void write_largest(Index count, double* values) const {
    for (Index first = 0; first < count; first += kBatch)
      bisect(first, values, std::make_index_sequence<kChains>());
  }

 private:
  // With T of norm near 1 and no coupling below this, so many rows leave a minor in range.
  static constexpr double kLeastCoupling = 1e-40;
  static constexpr Index kRowsInRange = 6;

  /// A row of T, scaled to a norm near 1: its diagonal, and minus the square of the entry before.
  struct Row {
    double diagonal;
    double pull;
  };

  /// The leading minors of level − T. Their recurrence takes a third of the time of that of their
  /// ratios, which divides in every row.
  template <Real V>
  struct Minors {
    V level;
    V minor = 1;
    V last = 0;
    /// Signs kept less signs changed.
    V balance = 0;

    void advance(V diagonal, V pull) {
      last = std::exchange(minor, multiply_add(level - diagonal, minor, pull * last));
      balance += product_of_signs(minor, last);
    }

    void rescale() {
      V shrink = 1 / (abs(minor) + abs(last));
      minor = minor * shrink;
      last = last * shrink;
    }
  };

  /// The changes of sign along the minors, for each scaled level (Sturm).
  template <Real V, class... Others>
  [[nodiscard]] std::array<V, 1 + sizeof...(Others)> counts_above(V level, Others... others) const {
    // As separate arguments, the sequences stay in registers.
    return [rows = rows_, n = n_](auto... sequences) {
      for (Index first = 0; first < n; first += kRowsInRange) {
        for (Index i = first; i < std::min(n, first + kRowsInRange); ++i)
          (sequences.advance(rows[i].diagonal, rows[i].pull), ...);
        (sequences.rescale(), ...);
      }
      return std::array{V((static_cast<double>(n) - sequences.balance) * 0.5)...};
    }(Minors<V>{level}, Minors<V>{others}...);
  }

  template <std::size_t... Chain>
  PROXBASE_KERNEL void bisect(Index first, double* values, std::index_sequence<Chain...>) const {
    const std::array ranks{
        Lanes::counting_from(static_cast<double>(first + Chain * Lanes::width))...};
    std::array middles{(void(Chain), Lanes(0))...};
    double step = norm_ * unit_;
    for (int bit = 0; bit <= std::numeric_limits<double>::digits; ++bit) {
      step /= 2;
      auto counts = counts_above(middles[Chain]...);
      ((middles[Chain] += select(counts[Chain] > ranks[Chain], step, -step)), ...);
    }
    ((middles[Chain] / unit_).store(values + first + Chain * Lanes::width), ...);
  }

  Workspace memory_;
  Row* rows_ = nullptr;
  Index n_ = 0;
  double norm_ = 0;
  double unit_ = 1;
};

}  // namespace proxbase::linalg
