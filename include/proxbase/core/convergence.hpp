#pragma once

#include <chrono>

#include "proxbase/simd/pack.hpp"

namespace proxbase {

/// How an iteration has gone. It stops at its cap without throwing, so look at `converged`.
struct Convergence {
  /// Of the last call.
  Index iterations = 0;
  bool converged = true;
  /// How many calls have stopped at the cap.
  Index failures = 0;

  /// The report of a function made of two.
  friend Convergence operator+(const Convergence& a, const Convergence& b) {
    return {std::max(a.iterations, b.iterations), a.converged && b.converged,
            a.failures + b.failures};
  }
};

/// If set, a long iteration calls it now and then. It may throw to end the call, as on Ctrl-C.
inline void (*interrupt_check)() = nullptr;

/// Calls `interrupt_check` a few times a second.
class InterruptTimer {
 public:
  void poll() {
    if (interrupt_check == nullptr || Clock::now() - last_ < std::chrono::milliseconds(100)) return;
    interrupt_check();
    last_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

}  // namespace proxbase
