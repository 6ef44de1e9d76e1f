#pragma once

#include <random>

#include "proxbase/core/parallel/context.hpp"
#include "proxbase/linalg/partial/lanczos.hpp"

namespace proxbase {

/// A random unit vector that is the same in every run.
inline Eigen::VectorXd probe_vector(Index n) {
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): results must repeat
  Eigen::VectorXd probe(n);
  for (double& entry : probe) entry = static_cast<double>(engine() >> 11U) * 0x1p-53 - 0.5;
  probe.normalize();
  return probe;
}

namespace detail {

/// The Lanczos recurrence from `probe_vector`, on a matrix divided by `scale()` so that no square
/// overflows or underflows.
class ScaledLanczos : public linalg::Lanczos<double> {
 public:
  /// This many steps leave the bound within 1% on any spectrum.
  static constexpr Index kMostSteps = 300;

  ScaledLanczos(Index n, FunctionRef<void(const double*, double*)> multiply)
      : n_(n), multiply_(multiply) {
    reserve(n, kMostSteps);
    start({nullptr, n, 0}, [n](double* x) { Eigen::VectorXd::Map(x, n) = probe_vector(n); });
  }

  /// Takes one step. Returns the new off-diagonal entry, or NaN if the scale is 0 or not finite.
  double advance() {
    poll_interrupt();
    return step([&](const double* x, double* y) {
      multiply_(x, y);
      auto image = Eigen::VectorXd::Map(y, n_);
      if (steps() == 0) scale_ = image.cwiseAbs().maxCoeff();
      if (!image.allFinite()) scale_ = image.hasNaN() ? kNaN : kInfinity;
      image /= scale_;
    });
  }

  [[nodiscard]] double scale() const { return scale_; }

  /// Whether sign · A has no eigenvalue from t up, except with a probability of 1e-5. The start
  /// vector's squared length along such eigenvectors is at most 1 / Σ pⱼ(t)².
  [[nodiscard]] bool is_bound(double t, double sign = 1) const {
    return at(t, sign).sum_of_squares > 1e10 * static_cast<double>(n_);
  }

 private:
  Index n_;
  FunctionRef<void(const double*, double*)> multiply_;
  double scale_ = 0;
};

}  // namespace detail

/// An upper bound on the largest eigenvalue of the positive semidefinite n × n matrix of which
/// `multiply(x, out)` writes the products. It is tight to a relative 5e-7, or to 1% where the top
/// eigenvalues are too close to tell apart in a few hundred products.
///
/// A small residual would not rule out a larger eigenvalue, so it stops by `is_bound` instead.
inline double largest_eigenvalue(Index n, FunctionRef<void(const double*, double*)> multiply) {
  constexpr double kTolerance = 4e-7;
  constexpr double kRounding = 1e-9;
  constexpr int kBits = 56;
  if (n == 0) return 0;
  detail::ScaledLanczos lanczos(n, multiply);
  for (Index step = 1, next_check = 1;; ++step) {
    const double length = lanczos.advance();
    if (std::isnan(length)) return lanczos.scale();
    const bool is_last = step == detail::ScaledLanczos::kMostSteps;
    if (step < next_check && length >= kRounding && !is_last) continue;
    const double bound = max(lanczos.largest_ritz_value(1, kBits), 0) * (1 + kTolerance);
    const bool is_tight = lanczos.is_bound(bound) || length == 0;
    if (is_tight || is_last) {
      const double least = linalg::least_where([&](double t) { return lanczos.is_bound(t); }, 0,
                                               is_tight ? bound : 2 * bound, kBits);
      return lanczos.scale() * least * (1 + kRounding);
    }
    next_check = step + 1 + step / 32;
  }
}

/// True only if the symmetric matrix has an eigenvalue below −`tolerance` times its largest. One
/// that is above −1e-3 times the largest may be missed.
inline bool shows_negative_eigenvalue(Index n, FunctionRef<void(const double*, double*)> multiply,
                                      double tolerance) {
  detail::ScaledLanczos lanczos(n, multiply);
  for (Index step = 0; step < std::min(2 * n, detail::ScaledLanczos::kMostSteps); ++step) {
    const double length = lanczos.advance();
    if (std::isnan(length)) return false;
    const double level = tolerance * lanczos.radius();
    if (lanczos.at(level, -1).sum_of_squares == 0) return true;
    if (lanczos.is_bound(level, -1)) return false;
  }
  return false;
}

}  // namespace proxbase
