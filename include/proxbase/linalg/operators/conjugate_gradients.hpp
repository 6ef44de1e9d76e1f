#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/function/convergence.hpp"
#include "proxbase/linalg/operators/step_weights.hpp"

namespace proxbase {

/// The prox of a convex quadratic that is known by its products, by conjugate gradients.
class ConjugateGradients {
 public:
  /// The error relative to the result, as far as the condition number allows.
  static constexpr double kTolerance = 1e-10;
  static constexpr Index kMostSteps = 10'000;

  /// Writes a vector, given another.
  using Map = FunctionRef<void(const double*, double*)>;

  /// `out` is apart from x. The move from x starts as the last one, if x is near the last x.
  PROXBASE_NOINLINE void prox(Index n, Map gradient, Map hessian, const double* x, double gamma,
                              double* out) const {
    auto* const memory = memory_.take<double>(5 * n);
    const auto vector = [&](Index k) { return Eigen::VectorXd::Map(memory + k * n, n); };
    auto last_x = vector(0);
    auto move = vector(1);
    auto residual = vector(2);
    const auto point = Eigen::VectorXd::Map(x, n);
    auto z = Eigen::VectorXd::Map(out, n);

    const bool had_result = std::exchange(*is_warm_, false);
    if (had_result) last_x -= point;
    if (!had_result || !(length(last_x) <= length(point))) move.setZero();
    z = point + move;
    const StepWeights weights(gamma);
    // Where columns have unlike scales, the rounding of one run hides the entries of the short
    // ones. So it runs again from the true residual, for as long as that changes the result less
    // each time.
    Index steps = 0;
    int stalls = 0;
    bool is_accurate = false;
    for (double last_change = kInfinity; !is_accurate;) {
      gradient(out, residual.data());
      residual = -weights.curvature * residual - weights.damping * move;
      if (!std::isfinite(length(residual))) {
        ConvergenceMonitor::report(0, true);
        return void(z.setConstant(kNaN));
      }
      is_accurate = descend(z, residual, vector(3), vector(4), hessian, weights, steps);
      move -= z - point;
      const double change = length(move);
      move = z - point;
      if (steps == kMostSteps) break;
      is_accurate |= max(change, last_change) <= kTolerance * length(z);
      if (!is_accurate && change > last_change / 2 && ++stalls > 2) break;
      last_change = change;
    }
    ConvergenceMonitor::report(steps, is_accurate);
    last_x = point;
    *is_warm_ = true;
  }

 private:
  using Vector = Eigen::Map<Eigen::VectorXd>;

  template <class Values>
  static double length(const Values& v) {
    const Layout layout{{v.size()}};
    return norm_l2<double>({v.data(), layout});
  }

  /// One run, until the residual shows z to be accurate, or is lost in its own rounding. Returns
  /// whether it is the first.
  static bool descend(Vector z, Vector residual, Vector direction, Vector image, Map hessian,
                      const StepWeights& weights, Index& steps) {
    // The residual is kept in units of its first length, so that no square overflows.
    const double unit = length(residual);
    if (unit == 0) return true;
    direction = residual /= unit;
    for (double squares = 1; steps < kMostSteps; ++steps) {
      // The error is at most the residual over the damping.
      const double allowed = kTolerance * weights.damping * length(z) / unit;
      if (std::sqrt(squares) <= max(allowed, kRounding)) return allowed >= kRounding;
      poll_interrupt();
      hessian(direction.data(), image.data());
      image = weights.curvature * image + weights.damping * direction;
      const double along = direction.dot(image);
      if (!(along > 0)) break;
      z += (squares / along * unit) * direction;
      residual -= (squares / along) * image;
      const double before = std::exchange(squares, residual.squaredNorm());
      direction = residual + (squares / before) * direction;
    }
    return false;
  }

  static constexpr double kRounding = 1e-14;

  Cold<bool> is_warm_;
  Workspace memory_;
};

}  // namespace proxbase
