#pragma once

#include "proxbase/linalg/dense/bisection.hpp"
#include "proxbase/linalg/dense/entries.hpp"
#include "proxbase/linalg/dense/implicit_qr.hpp"
#include "proxbase/linalg/dense/lapack.hpp"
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
    bisection_.reserve(n);
    arena_.lay_out([&] {
      for (double** array : {&d_, &e_, &values_, &spare_})
        *array = arena_.array<double>(n + Bisection::kBatch);
      vectors_ = arena_.matrix<double>(n, n);
      work_ = arena_.array<double>(work_size(n));
      integers_ = arena_.array<lapack::IntegerSlot>(5 * n + 3);
    });
  }

  /// The matrix has the size reserved, and its entries are given as to `Bisection::assign`.
  template <class Diagonal, class OffDiagonal>
  void assign(const Diagonal& diagonal, const OffDiagonal& off_diagonal) {
    for (Index i = 0; i < n_; ++i) {
      d_[i] = diagonal(i);
      e_[i] = i + 1 < n_ ? off_diagonal(i) : 0;
    }
    bisection_.assign(n_, [&](Index i) { return d_[i]; }, [&](Index i) { return e_[i]; });
    has_all_vectors_ = false;
  }

  /// At least the magnitude of every eigenvalue, and at most three times the largest.
  [[nodiscard]] double norm() const { return bisection_.norm(); }

  [[nodiscard]] Index count_above(double level) const { return bisection_.count_above(level); }

  /// The `count` largest eigenvalues.
  PROXBASE_NOINLINE std::span<const double> values(Index count) {
    if (n_ <= kSmall) {
      iterate();
    } else {
      bisection_.write_largest(count, values_);
    }
    return {values_, static_cast<std::size_t>(count)};
  }

  /// Writes the eigenvectors at the ascending positions `chosen`. Call `values` first.
  template <class T>
  void write_vectors(std::span<const Index> chosen, MatrixView<T> out) {
    if (!has_all_vectors_ && !find_separately(chosen)) find_all();
    for (Index j = 0; j < out.cols; ++j) std::copy_n(vectors_.column(chosen[j]), n_, out.column(j));
  }

 private:
  using Lanes = Pack<double>;

  /// Up to this size the QR iteration finds all pairs (benchmark row "Tridiagonal eigenvectors").
  static constexpr Index kSmall = 16;
  /// Replaces a zero pivot.
  static constexpr double kTiny = 1e-100;

  static Index work_size(Index n) { return n * (n + 4 * Lanes::width) + 1; }

  void iterate() {
    std::copy_n(d_, n_, values_);
    std::copy_n(e_, n_, spare_);
    set_identity(vectors_);
    implicit_qr::diagonalize_tridiagonal(n_, values_, spare_, vectors_);
    has_all_vectors_ = true;
  }

  /// Divide and conquer, which is at its best on the clusters that defeat `find_separately`.
  PROXBASE_NOINLINE void find_all() {
    if constexpr (lapack::kAvailable) {
      // LAPACK's order is ascending, so it is given −T.
      scale_into(n_, -1, d_, values_);
      scale_into(n_, -1, e_, spare_);
      has_all_vectors_ =
          lapack::attempt<double>(lapack::Routine::stedc, 'I', n_, values_, spare_, vectors_.data,
                                  vectors_.stride, work_, work_size(n_), integers_, 5 * n_ + 3);
      scale_into(n_, -1, values_, values_);
    }
    if (!has_all_vectors_) iterate();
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
    const double rounding = 2 * std::sqrt(static_cast<double>(n_)) * kEpsilon<double> * norm();
    if (count(abs(gamma) * factor <= rounding && factor > 0) < Lanes::width) return false;
    factor.store(lanes.data());
    for (Index lane = 0; lane < std::ssize(chosen); ++lane) {
      double* const vector = vectors_.column(chosen[lane]);
      for (Index i = 0; i < n_; ++i) vector[i] = work_[i * Lanes::width + lane] * lanes[lane];
    }
    return true;
  }

  /// Orthogonalizes the vector of `chosen[j]` against the earlier chosen ones whose values are
  /// close to its own. Such vectors overlap by about ε over the gap between their values, so
  /// removing a small overlap keeps the residuals small. Returns false if an overlap shows a
  /// cluster.
  bool reorthogonalize(std::span<const Index> chosen, Index j) {
    constexpr double kLargestOverlap = 1e-5;
    double* const vector = vectors_.column(chosen[j]);
    double remaining = 1;
    for (Index i = j - 1; i >= 0 && values_[chosen[i]] - values_[chosen[j]] <= norm() / 16; --i) {
      const double overlap = dot<double>(n_, vectors_.column(chosen[i]), vector);
      if (abs(overlap) > kLargestOverlap) return false;
      axpy<double>(n_, -overlap, vectors_.column(chosen[i]), vector);
      remaining -= overlap * overlap;
    }
    if (remaining < 1) scale_into<double>(n_, 1 / std::sqrt(remaining), vector, vector);
    return true;
  }

  /// Returns false if some of the values form a cluster.
  PROXBASE_NOINLINE bool find_separately(std::span<const Index> chosen) {
    for (Index j = 0; j < std::ssize(chosen); ++j) {
      const Index count = std::min(Lanes::width, std::ssize(chosen) - j);
      if (j % Lanes::width == 0 && !find_pack(chosen.subspan(j, count))) return false;
      if (!reorthogonalize(chosen, j)) return false;
    }
    return true;
  }

  Bisection bisection_;
  Arena arena_;
  Index n_ = 0;
  double* d_ = nullptr;
  double* e_ = nullptr;
  double* values_ = nullptr;
  double* spare_ = nullptr;
  double* work_ = nullptr;
  lapack::IntegerSlot* integers_ = nullptr;
  MatrixView<double> vectors_;
  bool has_all_vectors_ = false;
};

}  // namespace proxbase::linalg
