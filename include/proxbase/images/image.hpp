#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/parallel/blocks.hpp"

namespace proxbase {

/// The extents of a matrix in memory: `lines` rows or columns, each of `length` entries.
struct Grid {
  Index lines;
  Index length;

  static constexpr Index kMostBands = 16;

  [[nodiscard]] Index size() const { return lines * length; }
  [[nodiscard]] Grid transposed() const { return {length, lines}; }
  bool operator==(const Grid&) const = default;

  /// Adds up `visit(band, first, end)` over bands of whole cache lines' worth of lines. The bands
  /// do not depend on the number of threads, so no result does.
  template <class Result>
  Result over_bands(double cost, FunctionRef<Result(Index, Index, Index)> visit) const {
    const double work = cost * static_cast<double>(size());
    const Index bands =
        std::clamp<Index>(static_cast<Index>(4 * work / kParallelWork), 1, kMostBands);
    const auto edge = [&](Index band) {
      return std::min(lines, (lines * band / bands + 7) / 8 * 8);
    };
    std::array<Result, kMostBands> results{};
    ThreadPool::run(bands, threads_for(work), [&](Index band, int /*thread*/) {
      results[band] = visit(band, edge(band), edge(band + 1));
    });
    return std::accumulate(results.begin() + 1, results.end(), results[0]);
  }
};

/// What one round of a dual method shows, summed over the pixels.
struct Certificate {
  /// The objective of the denoising problem at the present image, and its excess over the dual's.
  double primal = 0;
  double gap = 0;

  friend Certificate operator+(const Certificate& a, const Certificate& b) {
    return {a.primal + b.primal, a.gap + b.gap};
  }
};

/// Nesterov's sequence of extrapolation weights.
class Momentum {
 public:
  double next() {
    const double last = std::exchange(t_, (1 + std::sqrt(1 + 4 * t_ * t_)) / 2);
    return (last - 1) / t_;
  }
  void restart() { t_ = 1; }

 private:
  double t_ = 1;
};

/// Calls `body(lanes, across, down)` with the forward differences along a line and to the next one,
/// which are zero at the border.
template <class T, class Body>
void for_each_difference(const T* line, const T* next_line, Index length, const Body& body) {
  for_each_pack<T>(length - 1, [&](auto lanes) {
    const Pack<T> here = lanes.load(line);
    body(lanes, lanes.load(line + 1) - here, lanes.load(next_line) - here);
  });
  const PartialLanes<T> last{length - 1, 1};
  body(last, Pack<T>(0), last.load(next_line) - last.load(line));
}

}  // namespace proxbase
