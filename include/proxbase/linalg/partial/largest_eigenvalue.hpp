#pragma once

#include <numeric>
#include <random>
#include <vector>

#include "proxbase/core/parallel/context.hpp"
#include "proxbase/linalg/partial/lanczos_polynomials.hpp"

namespace proxbase {

/// A random unit vector, the same each time.
inline Eigen::VectorXd probe_vector(Index n) {
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): results must repeat
  Eigen::VectorXd probe(n);
  for (double& entry : probe) entry = static_cast<double>(engine() >> 11U) * 0x1p-53 - 0.5;
  probe.normalize();
  return probe;
}

namespace detail {

/// Lanczos's method, in three vectors, on a symmetric matrix of which `multiply(x, out)` writes the
/// products. It builds a tridiagonal matrix, in units of `scale()`.
class LanczosRecurrence {
 public:
  /// What may be spent on a bound or a check. It leaves the bound within 1% on any spectrum.
  static constexpr Index kMostSteps = 300;

  LanczosRecurrence(Index n, FunctionRef<void(const double*, double*)> multiply)
      : multiply_(multiply),
        current_(probe_vector(n)),
        previous_(Eigen::VectorXd::Zero(n)),
        next_(n) {}

  /// Takes one product. Returns the length of the new direction, which is 0 if there is none, and
  /// not finite if the product is not.
  double step() {
    poll_interrupt();
    multiply_(current_.data(), next_.data());
    if (!next_.allFinite()) return next_.hasNaN() ? kNaN : kInfinity;
    // The first product sets a scale that keeps the squares in range.
    if (diagonal_.empty()) scale_ = next_.cwiseAbs().maxCoeff();
    if (scale_ == 0) return 0;
    next_ = next_ / scale_ - (beside_.empty() ? 0 : beside_.back()) * previous_;
    diagonal_.push_back(next_.dot(current_));
    next_ -= diagonal_.back() * current_;
    beside_.push_back(next_.norm());
    previous_.swap(current_);
    current_ = next_ / beside_.back();
    return beside_.back();
  }

  [[nodiscard]] double scale() const { return scale_; }

  /// Σ pⱼ(t)² over the Lanczos polynomials of sign · A, or 0 if t is not above every Ritz value.
  /// The start vector has at most the inverse of this as its squared length along eigenvalues from
  /// t up.
  [[nodiscard]] double evidence(double t, double sign = 1) const {
    return linalg::LanczosPolynomials{diagonal_, beside_}.at(t, sign).sum_of_squares;
  }

  /// The least t for which the evidence exceeds `needed`, up to `limit`.
  [[nodiscard]] double least_with(double needed, double limit) const {
    return linalg::least_where([&](double t) { return evidence(t) > needed; }, 0, limit, 56);
  }

  /// Gershgorin's bound on the Ritz values.
  [[nodiscard]] double limit() const {
    return std::ranges::max(diagonal_) + 2 * std::ranges::max(beside_);
  }

  /// Evidence that an eigenvalue could hide from only by a chance of 1e-5.
  [[nodiscard]] double enough() const { return 1e10 * static_cast<double>(current_.size()); }

 private:
  FunctionRef<void(const double*, double*)> multiply_;
  Eigen::VectorXd current_;
  Eigen::VectorXd previous_;
  Eigen::VectorXd next_;
  std::vector<double> diagonal_;
  std::vector<double> beside_;
  double scale_ = 0;
};

}  // namespace detail

/// An upper bound on the largest eigenvalue of the positive semidefinite n × n matrix of which
/// `multiply(x, out)` writes the products. It is tight to a relative 5e-7, or to 1% where the top
/// eigenvalues are too close to tell apart in a few hundred products.
///
/// The method runs until a larger eigenvalue could hide only from a start that is orthogonal to it
/// far beyond chance. A small residual would not show that.
inline double largest_eigenvalue(Index n, FunctionRef<void(const double*, double*)> multiply) {
  constexpr double kTolerance = 4e-7;
  constexpr double kRounding = 1e-9;
  if (n == 0) return 0;
  detail::LanczosRecurrence lanczos(n, multiply);
  for (Index step = 1, next_check = 1;; ++step) {
    const double length = lanczos.step();
    if (!std::isfinite(length) || lanczos.scale() == 0) return length;
    const bool is_last = step == detail::LanczosRecurrence::kMostSteps;
    if (step < next_check && length >= kRounding && !is_last) continue;
    const double bound = lanczos.least_with(0, lanczos.limit()) * (1 + kTolerance);
    const bool is_tight = lanczos.evidence(bound) > lanczos.enough() || length == 0;
    if (is_tight || is_last) {
      return lanczos.scale() * lanczos.least_with(lanczos.enough(), is_tight ? bound : 2 * bound) *
             (1 + kRounding);
    }
    next_check = step + 1 + step / 32;
  }
}

/// True only if the symmetric matrix has an eigenvalue below −`tolerance` times its largest. One
/// that is above −1e-3 times the largest may be missed.
inline bool shows_negative_eigenvalue(Index n, FunctionRef<void(const double*, double*)> multiply,
                                      double tolerance) {
  detail::LanczosRecurrence lanczos(n, multiply);
  for (Index step = 0; step < std::min(2 * n, detail::LanczosRecurrence::kMostSteps); ++step) {
    const double length = lanczos.step();
    if (!std::isfinite(length) || lanczos.scale() == 0) return false;
    const double evidence = lanczos.evidence(tolerance * abs(lanczos.limit()), -1);
    if (evidence == 0 || evidence > lanczos.enough()) return evidence == 0;
  }
  return false;
}

}  // namespace proxbase
