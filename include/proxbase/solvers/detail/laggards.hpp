#pragma once

#include "proxbase/solvers/detail/term.hpp"

namespace proxbase::solvers {

/// Guards a stopping rule against a metric that overstates the curvature along some entries, as
/// when the columns of an operator have unlike scales. Those entries hardly move, and the rule
/// hardly sees them.
///
/// An entry *lags* while its part of the subgradient is nearly as large as it has ever been.
class Laggards {
 public:
  void note(const Vector& subgradient) {
    if (largest_.size() == 0) largest_.setZero(subgradient.size());
    largest_ = largest_.cwiseMax(subgradient.cwiseAbs());
  }

  /// Whether a step of the laggards alone lowers the `objective`, which is `value` at x, by more
  /// than `gain`. That proves x not to be optimal.
  bool can_gain(const Vector& x, const Vector& subgradient, double value, double gain,
                FunctionRef<double(const Vector&)> objective) {
    step_ = (subgradient.array().abs() > 0.03 * largest_.array()).select(subgradient, 0);
    const double squares = step_.squaredNorm();
    if (!(squares > 0 && gain > 0)) return false;
    step_ *= -10 * gain / squares;
    return step_.allFinite() && objective(x + step_) < value - gain;
  }

  /// That step, and 1 at the entries that it moves.
  [[nodiscard]] const Vector& step() const { return step_; }
  [[nodiscard]] Vector mask() const { return (step_.array() != 0).cast<double>(); }

 private:
  Vector largest_;
  Vector step_;
};

}  // namespace proxbase::solvers
