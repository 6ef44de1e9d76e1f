#pragma once

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/simd/mask.hpp"

namespace proxbase::linalg {

/// The eigenvalues of a symmetric tridiagonal matrix T, numbered from the largest, to ε ‖T‖.
/// Bisection finds several SIMD packs of them at a time, at O(n) per step. Once they are isolated,
/// Newton's method finds the remaining digits. See the benchmark row "Tridiagonal eigenvalues".
class Bisection {
  using Lanes = Pack<double>;
  /// This many packs are bisected together, to hide the latency of the recurrence.
  static constexpr Index kChains = 4;

 public:
  /// `write_largest` may write this many values more than it is asked for.
  static constexpr Index kBatch = kChains * Lanes::width;

  void reserve(Index n) { rows_ = memory_.take<Row>(n); }

  /// T has `diagonal(i)` in row i, and `off_diagonal(i)` between rows i and i + 1.
  template <class Diagonal, class OffDiagonal>
  void assign(Index n, const Diagonal& diagonal, const OffDiagonal& off_diagonal) {
    reserve(n_ = n);
    const auto above = [&](Index i) -> double { return i > 0 && i < n ? off_diagonal(i - 1) : 0; };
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
    return static_cast<Index>(results_of(Count<double>{{clamp(level * unit_ + 0.0, -4, 4)}})[0]);
  }

  void write_largest(Index count, double* values) const {
    for (Index first = 0; first < count; first += kBatch)
      find_batch(first, count, values, std::make_index_sequence<kChains>());
    // Two values that are equal to rounding may come out in either order.
    for (Index j = 1; j < count; ++j) values[j] = min(values[j], values[j - 1]);
  }

 private:
  // With ‖T‖ near 1 and no squared off-diagonal entry below kLeastCoupling, a minor stays in the
  // range of a double for kRowsInRange rows.
  static constexpr double kLeastCoupling = 1e-40;
  static constexpr Index kRowsInRange = 6;
  /// Halvings past the mean gap between eigenvalues, after which Newton's method is tried.
  static constexpr int kSpareBits = 6;
  static constexpr int kMostNewtonSteps = 5;
  static constexpr int kClusterBits = 44;

  /// A row of T / ‖T‖: its diagonal entry, and minus the square of the entry to the left.
  struct Row {
    double diagonal;
    double minus_square;
  };

  /// The last two leading minors of level − T. Their recurrence takes a third of the time of that
  /// of their ratios, which divides in every row.
  template <Real V>
  struct Minors {
    V level;
    V minor = 1;
    V last = 0;

    void advance(V diagonal, V minus_square) {
      last = std::exchange(minor, multiply_add(level - diagonal, minor, minus_square * last));
    }

    V rescale() {
      V shrink = 1 / (abs(minor) + abs(last));
      minor = minor * shrink;
      last = last * shrink;
      return shrink;
    }
  };

  /// Counts the eigenvalues above the level, as the changes of sign along the minors (Sturm).
  template <Real V>
  struct Count : Minors<V> {
    /// The number of signs kept, less the number changed.
    V balance = 0;

    void advance(V diagonal, V minus_square) {
      Minors<V>::advance(diagonal, minus_square);
      balance += product_of_signs(this->minor, this->last);
    }
    [[nodiscard]] V result(Index n) const { return (static_cast<double>(n) - balance) * 0.5; }
  };

  /// Computes Newton's step: det(level − T) over its derivative in the level.
  struct NewtonStep : Minors<Lanes> {
    Lanes slope = 0;
    Lanes last_slope = 0;

    void advance(Lanes diagonal, Lanes minus_square) {
      last_slope = std::exchange(
          slope,
          multiply_add(level - diagonal, slope, multiply_add(minus_square, last_slope, minor)));
      Minors::advance(diagonal, minus_square);
    }
    void rescale() {
      Lanes shrink = Minors::rescale();
      slope = slope * shrink;
      last_slope = last_slope * shrink;
    }
    [[nodiscard]] Lanes result(Index /*n*/) const { return minor / slope; }
  };

  /// Runs recurrences down the rows. As separate arguments, they stay in registers.
  template <class... Recurrences>
  [[nodiscard]] PROXBASE_KERNEL auto results_of(const Recurrences&... starts) const
      -> std::array<std::common_type_t<decltype(starts.level)...>, sizeof...(starts)> {
    return [rows = rows_, n = n_](auto... each) {
      for (Index first = 0; first < n; first += kRowsInRange) {
        for (Index i = first; i < std::min(n, first + kRowsInRange); ++i)
          (each.advance(rows[i].diagonal, rows[i].minus_square), ...);
        (each.rescale(), ...);
      }
      return std::array{each.result(n)...};
    }(starts...);
  }

  template <std::size_t... C>
  PROXBASE_KERNEL void find_batch(Index first, Index count, double* values,
                                  std::index_sequence<C...>) const {
    using Batch = std::array<Lanes, kChains>;
    const Batch ranks{Lanes::counting_from(static_cast<double>(first + C * Lanes::width))...};
    const auto are_above = [&](const Batch& levels, double shift) {
      const Batch counts = results_of(Count<Lanes>{{levels[C] + shift}}...);
      return std::array{(counts[C] > ranks[C])...};
    };
    const auto in_all_wanted = [&](auto... holds) {
      return (all(holds || ranks[C] >= static_cast<double>(count)) && ...);
    };
    const double norm = norm_ * unit_;
    // Takes Newton steps, and keeps the result only if Sturm counts confirm it.
    const auto polish = [&](Batch& estimates) {
      Batch roots = estimates;
      for (int round = 0; round < kMostNewtonSteps; ++round) {
        const Batch steps = results_of(NewtonStep{{roots[C]}}...);
        roots = {(roots[C] - steps[C])...};
        if (!in_all_wanted((abs(steps[C]) < 1e-11 * norm)...)) continue;
        const auto above_lower = are_above(roots, -kEpsilon<double> * norm);
        const auto above_upper = are_above(roots, kEpsilon<double> * norm);
        if (!in_all_wanted((above_lower[C] && !above_upper[C])...)) return false;
        estimates = roots;
        return true;
      }
      return false;
    };

    const int apart_after = kSpareBits + std::bit_width(static_cast<std::size_t>(n_));
    // A cluster that the last batch has located needs only its last digits.
    const double last = first > 0 ? values[first - 1] * unit_ : 0;
    const double width = std::ldexp(norm, -kClusterBits);
    const bool in_cluster =
        first > 0 && count_above((last - width / 2) / unit_) >= std::min(first + kBatch, count);
    Batch middles{(void(C), Lanes(in_cluster ? last : 0))...};
    double step = in_cluster ? width : norm;
    for (int bit = in_cluster ? kClusterBits : 0; bit <= std::numeric_limits<double>::digits;
         ++bit) {
      if (bit == apart_after && polish(middles)) break;
      step /= 2;
      const auto above = are_above(middles, 0);
      ((middles[C] += select(above[C], step, -step)), ...);
    }
    ((middles[C] / unit_).store(values + first + C * Lanes::width), ...);
  }

  Workspace memory_;
  Row* rows_ = nullptr;
  Index n_ = 0;
  double norm_ = 0;
  double unit_ = 1;
};

}  // namespace proxbase::linalg
