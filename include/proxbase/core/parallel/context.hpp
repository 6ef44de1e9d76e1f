#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <utility>

#include "proxbase/simd/pack.hpp"

namespace proxbase {

class ConvergenceMonitor;

/// What the kernels that run on a thread know about the call that they serve. The thread pool hands
/// it on to its workers.
struct Context {
  /// Where iterations report how they went; null if nobody listens.
  ConvergenceMonitor* monitor = nullptr;
  /// Set once another thread of the same call has thrown, so that the result is no longer wanted.
  const std::atomic<bool>* abandoned = nullptr;

  static Context& current() {
    static thread_local Context context;
    return context;
  }
};

/// If set, long computations call it now and then. It may throw to end the call, as on Ctrl-C.
inline void (*interrupt_check)() = nullptr;

inline constexpr std::chrono::milliseconds kInterruptInterval{100};

/// Ends a task whose call has been abandoned. The thread pool catches it.
struct Abandoned : std::exception {};

/// Call it at each round of anything that may take long. The clock belongs to the thread, so many
/// short iterations can be interrupted as promptly as one long one.
inline void poll_interrupt() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point last;
  if (const auto* const abandoned = Context::current().abandoned; abandoned && *abandoned)
    throw Abandoned();
  if (interrupt_check == nullptr || Clock::now() - last < kInterruptInterval) return;
  last = Clock::now();
  interrupt_check();
}

}  // namespace proxbase
