#pragma once

#include <random>

#include "proxbase/linalg/partial/lanczos_polynomials.hpp"
#include "proxbase/linalg/dense/products.hpp"

namespace proxbase::linalg {

/// Standard normal numbers that are the same in every run.
class NormalSource {  // NOLINT(bugprone-random-generator-seed)
 public:
  template <class T>
  void fill(MatrixView<T> a) {
    for (Index j = 0; j < a.cols; ++j)
      std::generate_n(a.column(j), a.rows, [&] { return static_cast<T>(normal_(engine_)); });
  }

 private:
  std::mt19937 engine_;
  std::normal_distribution<double> normal_;
};

/// Bounds the largest eigenvalue of a symmetric operator B, away from some known vectors.
///
/// The m-th Lanczos vector is pₘ(B) b for a polynomial pₘ, and has length 1. So pₘ(λ) |uᵀb| ≤ 1 for
/// each eigenpair (λ, u). For a random b, |uᵀb| ≥ δ but for a chance of δ √(2n/π). Since pₘ grows
/// beyond its last root, no eigenvalue lies past the point where it reaches 1/δ.
template <Precision T>
class LanczosBound {
 public:
  /// The chance that `bound` is wrong.
  static constexpr double kRisk = 1e-6;

  struct Result {
    /// The extreme Ritz values, which lie within the spectrum.
    double lowest;
    double highest;
    /// Above the spectrum; infinite unless it is at most the level asked about.
    double bound;
    Index steps;
  };

  void reserve(Index n) {
    arena_.lay_out([&] {
      vectors_ = arena_.matrix<T>(n, 3);
      overlaps_ = arena_.array<T>(n);
      diagonal_ = arena_.array<double>(n);
      lengths_ = arena_.array<double>(n);
    });
  }

  /// Tries to show that B is below `level` on the complement of the orthonormal columns `known`.
  /// `apply(y, x)` writes y = B x.
  Result run(FunctionRef<void(T*, const T*)> apply, MatrixView<const T> known, double level,
             Index most_steps, NormalSource& random) {
    const Index n = known.rows;
    const double needed = std::sqrt(static_cast<double>(n)) / kRisk;
    auto [previous, current, next] =
        std::array{vectors_.column(0), vectors_.column(1), vectors_.column(2)};
    random.fill(vectors_.columns(1, 1));
    orthonormalize(current, known);

    double radius = 0;
    for (steps_ = 0; steps_ < std::min(most_steps, n);) {
      apply(next, current);
      if (steps_ > 0) axpy(n, static_cast<T>(-lengths_[steps_ - 1]), previous, next);
      const T diagonal = dot(n, current, next);
      axpy(n, -diagonal, current, next);
      const double length = orthonormalize(next, known);
      diagonal_[steps_] = diagonal;
      lengths_[steps_++] = length;
      radius = max(radius, abs(diagonal) + 2 * length);

      // Twice the steps that a proof takes give a bound with room to spare. After a disproof, a few
      // steps still serve to locate the bottom of the spectrum.
      const double reached = polynomial(level);
      if (length == 0 || reached >= needed * needed || (reached == 0 && steps_ >= kFewestSteps))
        break;
      std::tie(previous, current, next) = std::tuple(current, next, previous);
    }

    const auto is_past_roots = [&](double sign) {
      return [this, sign](double t) { return polynomial(t, sign) > 0; };
    };
    const auto is_bound = [&](double t) { return polynomial(t) >= needed; };
    const double highest = least_where(is_past_roots(1), -2 * radius, 2 * radius, kBits);
    return {-least_where(is_past_roots(-1), -2 * radius, 2 * radius, kBits), highest,
            is_bound(level) ? least_where(is_bound, highest, level, kBits) : kInfinity, steps_};
  }

 private:
  static constexpr Index kFewestSteps = 6;
  static constexpr int kBits = 30;

  /// Returns the length of what was left of x. One projection leaves too much when that is little.
  double orthonormalize(T* x, MatrixView<const T> known) {
    for (int pass = 0; pass < 2 && known.cols > 0; ++pass) {
      multiply_vector(overlaps_, transposed(known), x);
      multiply_vector(x, known, overlaps_, -1, 1);
    }
    const T length = std::sqrt(dot(known.rows, x, x));
    if (length > 0) scale_into(known.rows, 1 / length, x, x);
    return length;
  }

  /// pₘ(t) for the operator sign · B, or 0 unless t is past all its roots.
  [[nodiscard]] double polynomial(double t, double sign = 1) const {
    const auto steps = static_cast<std::size_t>(steps_);
    return LanczosPolynomials{{diagonal_, steps}, {lengths_, steps}}.at(t, sign).last;
  }

  Arena arena_;
  MatrixView<T> vectors_;
  T* overlaps_ = nullptr;
  // The tridiagonal matrix of the recurrence.
  double* diagonal_ = nullptr;
  double* lengths_ = nullptr;
  Index steps_ = 0;
};

}  // namespace proxbase::linalg
