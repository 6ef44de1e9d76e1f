#pragma once

#include <atomic>
#include <utility>

#include "proxbase/core/parallel/context.hpp"

namespace proxbase {

/// How the iterations of a call have gone. They stop at their cap without throwing, so look at
/// `converged`.
struct Convergence {
  /// The most rounds that one of them took.
  Index iterations = 0;
  bool converged = true;
  /// How many calls of the function have had an iteration stop at its cap.
  Index failures = 0;
};

/// While it lives, it collects the reports of all iterations under the present call, on whichever
/// thread and inside whichever wrappers they run.
class ConvergenceMonitor {
 public:
  /// `result` is updated at the end, unless no iteration has run.
  explicit ConvergenceMonitor(Convergence& result)
      : result_(result), outer_(std::exchange(Context::current().monitor, this)) {}
  ConvergenceMonitor(const ConvergenceMonitor&) = delete;
  ConvergenceMonitor& operator=(const ConvergenceMonitor&) = delete;

  ~ConvergenceMonitor() {
    Context::current().monitor = outer_;
    if (most_iterations_ < 0) return;
    result_ = {most_iterations_, converged_, result_.failures + (converged_ ? 0 : 1)};
    report(most_iterations_, converged_);
  }

  /// Every iteration calls this when it ends.
  static void report(Index iterations, bool converged) {
    ConvergenceMonitor* const monitor = Context::current().monitor;
    if (monitor == nullptr) return;
    if (!converged) monitor->converged_ = false;
    for (Index most = monitor->most_iterations_; most < iterations;) {
      if (monitor->most_iterations_.compare_exchange_weak(most, iterations)) break;
    }
  }

 private:
  Convergence& result_;
  ConvergenceMonitor* outer_;
  std::atomic<Index> most_iterations_{-1};
  std::atomic<bool> converged_{true};
};

}  // namespace proxbase
