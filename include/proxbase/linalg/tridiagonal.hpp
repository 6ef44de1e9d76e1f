#pragma once

#include "proxbase/linalg/entries.hpp"
#include "proxbase/linalg/implicit_qr.hpp"
#include "proxbase/linalg/lapack.hpp"
#include "proxbase/simd/math.hpp"

namespace proxbase::linalg {

/// The eigenpairs of a normalized symmetric tridiagonal matrix, numbered from the largest. Values
/// come from bisection and vectors from twisted factorizations, a pack of them at a time, so each
/// costs O(n). It works in double precision, whatever that of the matrix it came from.
class Tridiagonal {
 public:
  void reserve(Index n) {
    if (n > kSmall) lapack::check_size(work_size(n));
    n_ = n;
    arena_.lay_out([&] {
      for (double** array : {&d_, &e_, &values_, &spare_})
        *array = arena_.array<double>(n + kBatch);
      vectors_ = arena_.matrix<double>(n, n);
      work_ = arena_.array<double>(work_size(n));
      integers_ = arena_.array<lapack::IntegerSlot>(5 * n + 3);
    });
  }

  /// Reads the diagonal of a, of the size reserved, and the one below it.
  template <class T>
  void assign(MatrixView<T> a) {
    norm_ = 0;
    for (Index i = 0; i < n_; ++i) {
      d_[i] = a(i, i);
      e_[i] = i + 1 < n_ ? a(i + 1, i) : 0;
      norm_ = max(norm_, abs(d_[i]) + abs(e_[i]) + (i > 0 ? abs(e_[i - 1]) : 0));
    }
    has_all_vectors_ = false;
  }

  /// At least the magnitude of every eigenvalue, and at most three times the largest.
  [[nodiscard]] double norm() const { return norm_; }

  [[nodiscard]] Index count_above(double level) const {
    return static_cast<Index>(counts_above(std::array{level + 0.0})[0]);
  }

  /// The `count` largest eigenvalues.
  PROXBASE_NOINLINE std::span<const double> values(Index count) {
    if (n_ <= kSmall) {
      iterate(vectors_);
    } else if (count * kBisectionCost > n_) {
      iterate({});
    } else {
      for (Index first = 0; first < count; first += kBatch) bisect(first);
    }
    return {values_, static_cast<std::size_t>(count)};
  }

  /// Writes the eigenvectors of some of those values, listed in order.
  template <class T>
  void write_vectors(std::span<const Index> chosen, MatrixView<T> out) {
    if (!has_all_vectors_ && !find_separately(chosen)) find_all();
    for (Index j = 0; j < out.cols; ++j) std::copy_n(vectors_.column(chosen[j]), n_, out.column(j));
  }

 private:
  using Lanes = Pack<double>;

  /// Up to this size the QR iteration finds all pairs sooner than anything else finds a few.
  static constexpr Index kSmall = 16;
  /// Packs bisected together, to hide the latency of the recurrence.
  static constexpr Index kChains = 4;
  static constexpr Index kBatch = kChains * Lanes::width;
  /// The time of a value by bisection, over its share of the QR iteration.
  static constexpr Index kBisectionCost = 4 / Lanes::width;
  /// Stands in for a zero that would be divided by.
  static constexpr double kTiny = 1e-100;

  static Index work_size(Index n) { return n * (n + 4 * Lanes::width) + 1; }

  /// The changes of sign along the leading minors of level − T (Sturm). Their recurrence takes a
  /// third of the time of that of their ratios, which divides in every row.
  template <Real V, std::size_t Count>
  [[nodiscard]] std::array<V, Count> counts_above(std::array<V, Count> levels) const {
    // With T of norm near 1 and no coupling below this, so many rows leave a minor in range.
    constexpr double kLeastCoupling = 1e-40;
    constexpr Index kRowsInRange = 6;
    const double unit = std::ldexp(1, -std::ilogb(max(norm_, std::numeric_limits<double>::min())));
    struct Sequence {
      V minor = 1;
      V last = 0;
      V sign = 1;
      /// Signs kept less signs changed.
      V balance = 0;
    };
    std::array<Sequence, Count> sequences;
    for (V& level : levels) level = clamp(level * unit, -4, 4);
    for (Index first = 0; first < n_; first += kRowsInRange) {
      for (Index i = first; i < std::min(n_, first + kRowsInRange); ++i) {
        const double above = i > 0 ? e_[i - 1] * unit : 0;
        const V pull = -max(above * above, kLeastCoupling);
        const V diagonal = d_[i] * unit;
        PROXBASE_UNROLL
        for (std::size_t c = 0; c < Count; ++c) {
          auto& [minor, last, sign, balance] = sequences[c];
          last = std::exchange(minor, multiply_add(levels[c] - diagonal, minor, pull * last));
          const V next_sign = with_sign_of(minor, 1);
          balance = multiply_add(std::exchange(sign, next_sign), next_sign, balance);
        }
      }
      PROXBASE_UNROLL
      for (auto& [minor, last, sign, balance] : sequences) {
        const V shrink = 1 / (abs(minor) + abs(last));
        minor = minor * shrink;
        last = last * shrink;
      }
    }
    std::array<V, Count> counts;
    for (std::size_t c = 0; c < Count; ++c)
      counts[c] = (static_cast<double>(n_) - sequences[c].balance) * 0.5;
    return counts;
  }

  PROXBASE_KERNEL void bisect(Index first) {
    std::array<Lanes, kChains> middles;
    middles.fill(0);
    double step = norm_;
    for (int bit = 0; bit <= std::numeric_limits<double>::digits; ++bit) {
      step /= 2;
      const auto counts = counts_above(middles);
      for (Index c = 0; c < kChains; ++c) {
        const auto ranks = Lanes::counting_from(static_cast<double>(first + c * Lanes::width));
        middles[c] += select(counts[c] > ranks, step, -step);
      }
    }
    for (Index c = 0; c < kChains; ++c) middles[c].store(values_ + first + c * Lanes::width);
  }

  void iterate(const MatrixView<double>& vectors) {
    std::copy_n(d_, n_, values_);
    std::copy_n(e_, n_, spare_);
    set_identity(vectors);
    implicit_qr::diagonalize_tridiagonal(n_, values_, spare_, vectors);
    has_all_vectors_ = vectors.rows > 0;
  }

  /// Divide and conquer, which is at its best on the clusters that defeat `find_separately`.
  PROXBASE_NOINLINE void find_all() {
    if constexpr (lapack::kAvailable) {
      // LAPACK's order is ascending, so it is given −T.
      assign_multiple(n_, -1, d_, values_);
      assign_multiple(n_, -1, e_, spare_);
      has_all_vectors_ =
          lapack::attempt<double>(lapack::Routine::stedc, 'I', n_, values_, spare_, vectors_.data,
                                  vectors_.stride, work_, work_size(n_), integers_, 5 * n_ + 3);
      assign_multiple(n_, -1, values_, values_);
    }
    if (!has_all_vectors_) iterate(vectors_);
  }

  /// Solves (T − shift) z = γ eᵣ with zᵣ = 1, for the r that makes |γ| least (Parlett and Dhillon).
  /// Leaves z in the work array, a pack per row, and returns γ and ‖z‖².
  [[nodiscard]] PROXBASE_KERNEL std::pair<Lanes, Lanes> solve_twisted(Lanes shift) const {
    const auto row = [&](Index array, Index i) { return work_ + (array * n_ + i) * Lanes::width; };
    const auto nonzero = [](Lanes pivot) { return select(abs(pivot) < kTiny, kTiny, pivot); };
    enum : std::uint8_t { kZ, kDownward, kUpward };

    // The multipliers of the factorizations from the top and from the bottom.
    Lanes from_top = 0;
    Lanes from_bottom = 0;
    for (Index i = 0, j = n_ - 1; i < n_; ++i, --j) {
      const double above = i > 0 ? e_[i - 1] : 0;
      from_top = e_[i] / nonzero((d_[i] - shift) - above * from_top);
      from_top.store(row(kDownward, i));
      from_bottom = (j > 0 ? e_[j - 1] : 0) / nonzero((d_[j] - shift) - e_[j] * from_bottom);
      from_bottom.store(row(kUpward, j));
    }

    Lanes least = kInfinity;
    Lanes twist = 0;
    for (Index i = 0; i < n_; ++i) {
      Lanes gamma = d_[i] - shift;
      if (i > 0) gamma = gamma - e_[i - 1] * Lanes::load(row(kDownward, i - 1));
      if (i + 1 < n_) gamma = gamma - e_[i] * Lanes::load(row(kUpward, i + 1));
      const auto better = abs(gamma) < abs(least);
      least = select(better, gamma, least);
      twist = select(better, static_cast<double>(i), twist);
    }

    Lanes z = 0;
    for (Index i = n_ - 1; i >= 0; --i) {
      z = select(twist == static_cast<double>(i), 1, -Lanes::load(row(kDownward, i)) * z);
      z.store(row(kZ, i));
    }
    Lanes square = 0;
    for (Index i = 0; i < n_; ++i) {
      z = select(twist < static_cast<double>(i), -Lanes::load(row(kUpward, i)) * z,
                 Lanes::load(row(kZ, i)));
      z.store(row(kZ, i));
      square = multiply_add(z, z, square);
    }
    return {least, square};
  }

  /// Finds up to a pack of unit vectors. Returns whether their residuals are at rounding level.
  bool find_pack(std::span<const Index> chosen) {
    std::array<double, Lanes::width> lanes;
    lanes.fill(values_[chosen[0]]);
    std::ranges::transform(chosen, lanes.begin(), [&](Index j) { return values_[j]; });
    const Lanes shift = Lanes::load(lanes.data());
    const auto [first_gamma, first_square] = solve_twisted(shift);
    const auto [gamma, square] = solve_twisted(shift + first_gamma / first_square);

    const Lanes factor = 1 / sqrt(square);
    const double rounding = 2 * std::sqrt(static_cast<double>(n_)) * kEpsilon<double> * norm_;
    if (count(abs(gamma) * factor <= rounding && factor > 0) < Lanes::width) return false;
    factor.store(lanes.data());
    for (Index lane = 0; lane < std::ssize(chosen); ++lane) {
      double* const vector = vectors_.column(chosen[lane]);
      for (Index i = 0; i < n_; ++i) vector[i] = work_[i * Lanes::width + lane] * lanes[lane];
    }
    return true;
  }

  /// Two such vectors overlap by about ε over the gap between their values. Removing a small
  /// overlap keeps the residuals small; a large one means a cluster, and the attempt is given up.
  PROXBASE_NOINLINE bool find_separately(std::span<const Index> chosen) {
    constexpr double kLargestOverlap = 1e-5;
    const Index total = std::ssize(chosen);
    for (Index j = 0; j < total; ++j) {
      if (j % Lanes::width == 0 && !find_pack(chosen.subspan(j, std::min(Lanes::width, total - j))))
        return false;
      double* const vector = vectors_.column(chosen[j]);
      double remaining = 1;
      for (Index i = j - 1; i >= 0 && values_[chosen[i]] - values_[chosen[j]] <= norm_ / 16; --i) {
        const double overlap = dot<double>(n_, vectors_.column(chosen[i]), vector);
        if (abs(overlap) > kLargestOverlap) return false;
        add_multiple<double>(n_, -overlap, vectors_.column(chosen[i]), vector);
        remaining -= overlap * overlap;
      }
      if (remaining < 1) assign_multiple<double>(n_, 1 / std::sqrt(remaining), vector, vector);
    }
    return true;
  }

  Arena arena_;
  Index n_ = 0;
  double* d_ = nullptr;
  double* e_ = nullptr;
  double* values_ = nullptr;
  double* spare_ = nullptr;
  double* work_ = nullptr;
  lapack::IntegerSlot* integers_ = nullptr;
  MatrixView<double> vectors_;
  double norm_ = 0;
  bool has_all_vectors_ = false;
};

}  // namespace proxbase::linalg
