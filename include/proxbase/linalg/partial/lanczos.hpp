#pragma once

#include <random>

#include "proxbase/core/parallel/function_ref.hpp"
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

/// Bisects for the point between `low` and `high` from which a condition holds, and rounds it up.
inline double least_where(FunctionRef<bool(double)> holds, double low, double high, int bits) {
  for (int bit = 0; bit < bits; ++bit) {
    const double middle = (low + high) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

/// The Lanczos recurrence of a symmetric operator B, which keeps only three vectors.
///
/// The j-th Lanczos vector is pⱼ(B) b for the start vector b and a polynomial pⱼ, and has length 1.
/// So |pⱼ(λ) uᵀb| ≤ 1 for each eigenpair (λ, u). The polynomials grow beyond the largest Ritz
/// value, and an eigenvalue can lie where they are large only if b is nearly orthogonal to its
/// vector.
template <Precision T>
class Lanczos {
 public:
  struct Polynomials {
    double last;
    double sum_of_squares;
  };

  void reserve(Index n, Index most_steps) {
    arena_.lay_out([&] {
      for (T** array : {&previous_, &current_, &next_, &overlaps_}) *array = arena_.array<T>(n);
      for (double** array : {&diagonal_, &off_diagonal_}) *array = arena_.array<double>(most_steps);
    });
  }

  /// Starts from the vector that `fill` writes. All vectors are kept orthogonal to the orthonormal
  /// columns of `deflated`, which has n rows even if it has no columns.
  void start(MatrixView<const T> deflated, FunctionRef<void(T*)> fill) {
    deflated_ = deflated;
    steps_ = 0;
    fill(current_);
    orthonormalize(current_);
  }

  /// `multiply(x, y)` writes y = B x. Returns the new off-diagonal entry, which is 0 at a
  /// breakdown.
  double step(FunctionRef<void(const T*, T*)> multiply) {
    const Index n = deflated_.rows;
    multiply(current_, next_);
    if (steps_ > 0) axpy(n, static_cast<T>(-off_diagonal_[steps_ - 1]), previous_, next_);
    const T diagonal = dot(n, current_, next_);
    axpy(n, -diagonal, current_, next_);
    diagonal_[steps_] = diagonal;
    off_diagonal_[steps_] = orthonormalize(next_);
    std::tie(previous_, current_, next_) = std::tuple(current_, next_, previous_);
    return off_diagonal_[steps_++];
  }

  [[nodiscard]] Index steps() const { return steps_; }

  /// The polynomials of sign · B at t, or zeros unless t is above every Ritz value.
  [[nodiscard]] PROXBASE_NOINLINE Polynomials at(double t, double sign = 1) const {
    Polynomials values{1, 1};
    double pivot = 1;
    for (Index j = 0; j < steps_; ++j) {
      const double above = j > 0 ? off_diagonal_[j - 1] : 0;
      pivot = t - sign * diagonal_[j] - above * above / pivot;
      if (!(pivot > 0)) return {0, 0};
      values.last *= pivot / off_diagonal_[j];
      values.sum_of_squares += values.last * values.last;
    }
    return values;
  }

  /// Gershgorin's bound on the magnitude of the Ritz values.
  [[nodiscard]] double radius() const {
    return largest_magnitude<double>({diagonal_, steps_, 1}) +
           2 * largest_magnitude<double>({off_diagonal_, steps_, 1});
  }

  /// The largest Ritz value of sign · B, rounded up at so many bits of the radius.
  [[nodiscard]] double largest_ritz_value(double sign, int bits = kBits) const {
    const auto is_above = [&](double t) { return at(t, sign).sum_of_squares > 0; };
    return least_where(is_above, -radius(), radius(), bits);
  }

  /// Runs from a random vector to show that B is below `level` on the complement of `deflated`.
  /// Returns an upper bound that is at most the level, or infinity if it finds none.
  ///
  /// A random unit vector has a component below δ along an eigenvector with a probability of
  /// δ √(2n/π). So no eigenvalue lies past the point where the last polynomial reaches 1/δ.
  double bound_below(double level, FunctionRef<void(const T*, T*)> multiply,
                     MatrixView<const T> deflated, Index most_steps, NormalSource& random) {
    constexpr double kRisk = 1e-6;
    constexpr Index kFewestSteps = 6;
    const Index n = deflated.rows;
    const double needed = std::sqrt(static_cast<double>(n)) / kRisk;
    start(deflated, [&](T* x) { random.fill<T>({x, n, 1}); });
    while (steps_ < std::min(most_steps, n) && step(multiply) != 0) {
      // Twice the steps of a proof give a bound with room to spare. Once a Ritz value is above the
      // level, a few steps still serve to locate the bottom of the spectrum.
      const double reached = at(level).last;
      if (reached >= needed * needed || (reached == 0 && steps_ >= kFewestSteps)) break;
    }
    const auto is_bound = [&](double t) { return at(t).last >= needed; };
    return is_bound(level) ? least_where(is_bound, -radius(), level, kBits) : kInfinity;
  }

 private:
  static constexpr int kBits = 30;

  /// Returns the length of x after the projection, which is done twice in case that is small.
  double orthonormalize(T* x) {
    for (int pass = 0; pass < 2 && deflated_.cols > 0; ++pass) {
      multiply_vector(overlaps_, transposed(deflated_), x);
      multiply_vector(x, deflated_, overlaps_, -1, 1);
    }
    const T length = std::sqrt(dot(deflated_.rows, x, x));
    if (length > 0) scale_into(deflated_.rows, 1 / length, x, x);
    return length;
  }

  Arena arena_;
  MatrixView<const T> deflated_;
  T* previous_ = nullptr;
  T* current_ = nullptr;
  T* next_ = nullptr;
  T* overlaps_ = nullptr;
  double* diagonal_ = nullptr;
  double* off_diagonal_ = nullptr;
  Index steps_ = 0;
};

}  // namespace proxbase::linalg
