#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>

#include "proxbase/core/parallel/context.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

#include "proxbase/core/errors.hpp"
#include "proxbase/core/parallel/function_ref.hpp"

namespace proxbase {

inline constexpr int kMaxThreads = 256;

/// Workers that help the calling thread through numbered tasks. They sleep soon after a job, so
/// they do not compete with a BLAS, and a forked child starts a pool of its own.
class ThreadPool {
 public:
  /// Called with the number of the task, and the index of the thread: 0 for the caller, and below
  /// `threads` for a worker.
  using Task = FunctionRef<void(Index task, int thread)>;

  /// Runs tasks 0 to count − 1 on at most `threads` threads and rethrows the first exception. While
  /// the pool serves another call, or the task that made this one, the caller runs them all.
  static void run(Index count, int threads, Task task) {
    Job job{task, count, static_cast<int>(std::min<Index>(threads, count))};
    ThreadPool* const pool = job.threads > 1 ? &instance() : nullptr;
    if (pool == nullptr || !pool->publish(job)) {
      for (Index i = 0; i < count; ++i) task(i, 0);
      return;
    }
    job.work(0);
    pool->retire(job);
    if (job.error) std::rethrow_exception(job.error);
  }

 private:
  struct Job {
    Task task;
    Index count;
    int threads;
    int joined = 1;
    std::atomic<int> workers{0};
    std::atomic<Index> next{0};
    std::atomic<bool> failed{false};
    std::exception_ptr error{};

    ConvergenceMonitor* monitor = Context::current().monitor;

    void work(int thread) noexcept {
      const Context own = std::exchange(Context::current(), {monitor, &failed});
      attempt([&] {
        for (Index i = next++; i < count; i = next++) task(i, thread);
      });
      Context::current() = own;
    }

    /// The first exception ends the job, and is kept for the caller.
    void attempt(FunctionRef<void()> action) noexcept {
      try {
        action();
      } catch (...) {
        next = count;
        if (!failed.exchange(true)) error = std::current_exception();
      }
    }
  };

  // A pool is never destroyed: at exit its workers may be running, and after a fork they are gone
  // and may have left the mutex locked.
  static ThreadPool& instance() {
    static ThreadPool* pool = [] {
#ifndef _WIN32
      pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; });
#endif
      return new ThreadPool;
    }();
    return *pool;
  }

  bool publish(Job& job) {
    {
      const std::scoped_lock lock(mutex_);
      if (job_ != nullptr) return false;
      for (; started_ + 1 < job.threads; ++started_) std::thread([this] { serve(); }).detach();
      job_ = &job;
    }
    ++published_;
    for (int thread = 1; thread < job.threads; ++thread) posted_.notify_one();
    return true;
  }

  void retire(Job& job) {
    // The last tasks usually end sooner than a sleeping thread would wake.
    for (int spin = 0; spin < 200 && job.workers > 0; ++spin) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    job.threads = 0;
    // Only the caller hears of an interruption, so it keeps listening while it waits.
    while (!left_.wait_for(lock, kInterruptInterval, [&] { return job.workers == 0; })) {
      lock.unlock();
      job.attempt([] { poll_interrupt(); });
      lock.lock();
    }
    job_ = nullptr;
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      posted_.wait(lock, [&] { return job_ != nullptr && job_->joined < job_->threads; });
      Job& job = *job_;
      const int thread = job.joined++;
      ++job.workers;
      lock.unlock();
      job.work(thread);
      lock.lock();
      if (--job.workers == 0) left_.notify_one();
      const unsigned seen = published_;
      lock.unlock();
      linger(seen);
      lock.lock();
    }
  }

  /// A solver's next job often comes sooner than a sleeping thread would wake. This does not yield,
  /// since another busy thread would then keep the core for a whole time slice.
  void linger(unsigned seen) const {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(30);
    while (published_ == seen && std::chrono::steady_clock::now() < end) {
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  Job* job_ = nullptr;
  std::atomic<unsigned> published_{0};
  int started_ = 0;
};

namespace detail {

inline std::atomic<int> chosen_threads{0};

inline int usable_processors() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace detail

/// The number given to set_num_threads; by default the processors that this process may use, at
/// most OMP_NUM_THREADS. The default is read at each call, since a worker may be confined late.
inline int get_num_threads() {
  if (const int chosen = detail::chosen_threads; chosen > 0) return chosen;
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  const long limit = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  const int processors = std::min(detail::usable_processors(), kMaxThreads);
  return limit > 0 && limit < processors ? static_cast<int>(limit) : processors;
}

/// Sets how many threads share a large array. Results do not depend on it.
inline void set_num_threads(Index n) {
  if (n < 1 || n > kMaxThreads) {
    fail("set_num_threads", "n must be between 1 and ", kMaxThreads, ", got ", n);
  }
  detail::chosen_threads = static_cast<int>(n);
}

}  // namespace proxbase
