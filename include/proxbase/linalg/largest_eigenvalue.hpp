#pragma once

#include <numeric>
#include <random>
#include <vector>

#include "proxbase/linalg/lanczos_polynomials.hpp"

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

/// The tridiagonal matrix that Lanczos's method has built, and what it proves of the top
/// eigenvalue.
struct LanczosRecurrence {
  std::vector<double> diagonal;
  std::vector<double> beside;

  /// Σ pⱼ(t)² over the Lanczos polynomials, or 0 if t is not above every Ritz value. The start
  /// vector has at most the inverse of this as its squared length along eigenvalues from t up.
  [[nodiscard]] double evidence(double t) const {
    return linalg::LanczosPolynomials{diagonal, beside}.at(t).sum_of_squares;
  }

  /// The least t for which the evidence exceeds `needed`, up to `limit`.
  [[nodiscard]] double least_with(double needed, double limit) const {
    return linalg::least_where([&](double t) { return evidence(t) > needed; }, 0, limit, 56);
  }

  /// Gershgorin's bound on the Ritz values.
  [[nodiscard]] double limit() const {
    return std::ranges::max(diagonal) + 2 * std::ranges::max(beside);
  }
};

}  // namespace detail

/// An upper bound, tight to a relative 5e-7, on the largest eigenvalue of the positive semidefinite
/// n × n matrix of which `multiply(x, out)` writes the products.
///
/// Lanczos's method runs, in three vectors, until a larger eigenvalue could hide only from a start
/// that is orthogonal to it far beyond chance. A small residual would not show that.
inline double largest_eigenvalue(Index n, FunctionRef<void(const double*, double*)> multiply) {
  constexpr double kTolerance = 4e-7;
  constexpr double kRounding = 1e-9;
  constexpr double kChance = 1e-5;
  if (n == 0) return 0;
  Eigen::VectorXd current = probe_vector(n);
  Eigen::VectorXd previous = Eigen::VectorXd::Zero(n);
  Eigen::VectorXd next(n);

  multiply(current.data(), next.data());
  if (!next.allFinite()) return next.hasNaN() ? kNaN : kInfinity;
  const double scale = next.cwiseAbs().maxCoeff();  // keeps the squares in range
  if (scale == 0) return 0;

  const double needed = static_cast<double>(n) / (kChance * kChance);
  // Chebyshev's polynomials gather that much evidence in fewer steps than this, on any spectrum.
  const auto most_steps = static_cast<Index>(std::log(needed) / std::sqrt(kTolerance));
  detail::LanczosRecurrence recurrence;
  for (Index step = 1, next_check = 1;; ++step) {
    next = next / scale - (step > 1 ? recurrence.beside.back() : 0) * previous;
    recurrence.diagonal.push_back(next.dot(current));
    next -= recurrence.diagonal.back() * current;
    const double length = next.norm();
    recurrence.beside.push_back(length);
    if (!std::isfinite(length)) return kNaN;
    if (step == next_check || length < kRounding) {
      const double bound = recurrence.least_with(0, recurrence.limit()) * (1 + kTolerance);
      if (recurrence.evidence(bound) > needed || length == 0 || step >= most_steps) {
        return scale * recurrence.least_with(needed, bound) * (1 + kRounding);
      }
      next_check = step + 1 + step / 32;
    }
    previous.swap(current);
    current = next / length;
    multiply(current.data(), next.data());
  }
}

}  // namespace proxbase
