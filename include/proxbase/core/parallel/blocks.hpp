#pragma once

#include <array>
#include <numeric>

#include "proxbase/core/array/workspace.hpp"
#include "proxbase/core/parallel/thread_pool.hpp"

namespace proxbase {

/// Work, in entries copied, below which waking a thread costs more than it saves.
inline constexpr double kParallelWork = 400'000;

/// How many threads a job deserves.
inline int threads_for(double work) {
  if (work < kParallelWork) return 1;
  return static_cast<int>(std::min<double>(get_num_threads(), 2 * work / kParallelWork));
}

/// Cuts n entries into chunks of whole blocks. The cuts depend on n alone, so a result combined
/// chunk by chunk does not depend on the number of threads.
struct Chunks {
  static constexpr Index kMost = 256;

  Chunks(Index n, Index block) : n(n), length(block * (1 + n / (block * kMost))) {}

  [[nodiscard]] Index count() const { return (n + length - 1) / length; }
  [[nodiscard]] Index first(Index chunk) const { return std::min(n, chunk * length); }

  Index n;
  Index length;
};

/// Combines `item(i)` for i from `first` to `end`, in order and by halves: the rounding of a sum
/// then grows only with the logarithm of their number.
template <class Item, class Combine>
auto reduce_by_halves(Index first, Index end, const Item& item, Combine combine) {
  if (end - first == 1) return item(first);
  const Index middle = std::midpoint(first, end);
  const auto front = reduce_by_halves(first, middle, item, combine);
  return combine(front, reduce_by_halves(middle, end, item, combine));
}

/// Combines `visit(first, count)` over the blocks of n entries, each of which costs as much as
/// copying `cost` entries.
template <class Result, class Combine>
PROXBASE_NOINLINE Result reduce_blocks(Index n, double cost,
                                       FunctionRef<Result(Index, Index)> visit, Combine combine,
                                       Index block = kBlock) {
  if (n <= block) return visit(0, n);
  const Chunks chunks(n, block);
  const auto of_block = [&](Index k) { return visit(k * block, std::min(block, n - k * block)); };
  const auto reduce_chunk = [&](Index chunk) {
    return reduce_by_halves(chunks.first(chunk) / block,
                            (chunks.first(chunk + 1) + block - 1) / block, of_block, combine);
  };
  std::array<Result, Chunks::kMost> results;
  const Index count = chunks.count();
  if (const int threads = threads_for(static_cast<double>(n) * cost); threads > 1) {
    // Threads take neighbouring chunks in batches, which keeps the prefetcher on their stream.
    const Index batch = 1 + count / (8 * Index{threads});
    ThreadPool::run((count + batch - 1) / batch, threads, [&](Index task, int /*thread*/) {
      for (Index chunk = task * batch; chunk < std::min(count, (task + 1) * batch); ++chunk) {
        results[chunk] = reduce_chunk(chunk);
      }
    });
  } else {
    for (Index chunk = 0; chunk < count; ++chunk) results[chunk] = reduce_chunk(chunk);
  }
  return reduce_by_halves(0, count, [&](Index chunk) { return results[chunk]; }, combine);
}

/// For a reduction that forms two sums in one pass.
struct TwoSums {
  double first;
  double second;

  friend TwoSums operator+(TwoSums a, TwoSums b) {
    return {a.first + b.first, a.second + b.second};
  }
};

/// The sum of `visit(first, count)` over the blocks of n entries.
template <class Visit>
double sum_blocks(Index n, double cost, const Visit& visit) {
  return n <= kBlock ? visit(Index{0}, n) : reduce_blocks<double>(n, cost, visit, std::plus<>());
}

}  // namespace proxbase
