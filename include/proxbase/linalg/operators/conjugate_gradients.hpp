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
    auto last_move = vector(1);
    auto residual = vector(2);
    auto direction = vector(3);
    auto image = vector(4);
    const auto point = Eigen::VectorXd::Map(x, n);
    auto z = Eigen::VectorXd::Map(out, n);
    const Layout layout{{n}};
    const auto length = [&](const auto& v) { return norm_l2<double>({v.data(), layout}); };

    const bool had_result = std::exchange(*is_warm_, false);
    if (had_result) last_x -= point;
    if (!had_result || !(length(last_x) <= length(point))) last_move.setZero();
    z = point + last_move;
    const auto [curvature, damping] = StepWeights(gamma);
    gradient(out, residual.data());
    residual = -curvature * residual - damping * last_move;
    // The residual is kept in units of its first length, so that no square overflows.
    const double unit = length(residual);
    if (!std::isfinite(unit)) {
      ConvergenceMonitor::report(0, true);
      return void(z.setConstant(kNaN));
    }
    if (unit > 0) residual /= unit;
    direction = residual;
    double squares = residual.squaredNorm();
    double largest = damping;
    // The error is at most the residual over the damping, and a product has its own rounding.
    const auto is_accurate = [&] {
      const double allowed = (kTolerance * damping + kEpsilon<double> * largest) * length(z);
      return std::sqrt(squares) <= max(allowed / unit, kEpsilon<double>);
    };
    Index steps = 0;
    for (; unit > 0 && steps < kMostSteps && !is_accurate(); ++steps) {
      poll_interrupt();
      hessian(direction.data(), image.data());
      image = curvature * image + damping * direction;
      const double along = direction.dot(image);
      if (!(along > 0)) break;
      largest = max(largest, along / direction.squaredNorm());
      z += (squares / along * unit) * direction;
      residual -= (squares / along) * image;
      const double before = std::exchange(squares, residual.squaredNorm());
      direction = residual + (squares / before) * direction;
    }
    ConvergenceMonitor::report(steps, unit == 0 || is_accurate());
    last_x = point;
    last_move = z - point;
    *is_warm_ = true;
  }

 private:
  Cold<bool> is_warm_;
  Workspace memory_;
};

}  // namespace proxbase
