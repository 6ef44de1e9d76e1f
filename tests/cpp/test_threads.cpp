#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "proxbase/core/parallel/thread_pool.hpp"

namespace {

using proxbase::Index;
using proxbase::ThreadPool;

void expect_each_task_runs_once(Index count, int threads) {
  std::vector<int> runs(count);
  ThreadPool::run(count, threads, [&](Index task, int thread) { runs[task] += thread < threads; });
  EXPECT_EQ(runs, std::vector<int>(count, 1));
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (int round = 0; round < 300; ++round) expect_each_task_runs_once(round, 1 + round % 5);
}

TEST(ThreadPool, ServesManyCallersAndNestedJobs) {
  std::vector<std::thread> callers(4);
  for (auto& caller : callers) {
    caller = std::thread([] {
      for (int round = 0; round < 50; ++round) {
        ThreadPool::run(6, 3,
                        [](Index /*task*/, int /*thread*/) { expect_each_task_runs_once(20, 3); });
      }
    });
  }
  for (auto& caller : callers) caller.join();
}

TEST(ThreadPool, PassesOnAnExceptionAndCarriesOn) {
  const auto failing = [](Index task, int /*thread*/) {
    if (task == 500) throw std::runtime_error("task 500");
  };
  EXPECT_THROW(ThreadPool::run(1000, 3, failing), std::runtime_error);
  expect_each_task_runs_once(1000, 3);
}

}  // namespace
