#pragma once

#include <algorithm>

namespace proxbase {

/// γ H + I, times a factor that keeps both terms in range, as `curvature` · H + `damping` · I.
struct StepWeights {
  explicit StepWeights(double gamma)
      : curvature(std::min(gamma, 1.0)), damping(curvature / gamma) {}

  double curvature;
  double damping;
};

}  // namespace proxbase
