#pragma once

#include "proxbase/algorithms/pools.hpp"

namespace proxbase {

/// A straight piece of a wall of the funnel below, which ends before the pool `end`.
struct Stretch {
  double sum;
  double size;
  Index end;
};

/// Total-variation denoising of pools, exactly and in linear time.
///
/// The running sum of the result is the shortest path through a tube of half-width λ around that of
/// the data. From the last point known to be on it, the path lies in a funnel between the convex
/// hull of the tube's ceiling and the concave hull of its floor; where one wall crosses the other,
/// the path follows that other's first stretch. A run of pools between the sides `left` and `right`
/// (+1 at the ceiling, where the result rises; −1 at the floor; 0 at an end of the data) has the
/// value (sum + λ (right − left)) / size.
///
/// `width(k)` is λ at the border before pool k, which may differ from border to border.
template <class Width>
class TautString {
 public:
  /// `stretches` has room for twice the number of pools.
  TautString(const Pools& pools, Width width, Stretch* stretches, double* values, double* sides)
      : pools_(pools), width_(width), stretches_(stretches), values_(values), sides_(sides) {}

  /// Writes the values of the pools from `first` to `end`, given the sides there, and the sides of
  /// the jumps between them.
  PROXBASE_NOINLINE void solve(Index first, Index end) {
    const double right = sides_[end];
    done_ = first;
    side_ = sides_[first];
    Wall ceiling{1, stretches_, stretches_};
    Wall floor{-1, stretches_ + (end - first), stretches_ + (end - first)};
    for (Index k = first; k + 1 < end; ++k) {
      const Stretch next{pools_.sum[k], pools_.size[k], k + 1};
      extend(ceiling, next, floor);
      extend(floor, next, ceiling);
    }
    extend(ceiling, {pools_.sum[end - 1] + width_(end) * (right - 1), pools_.size[end - 1], end},
           floor);
    for (const Stretch* stretch = ceiling.front; stretch != ceiling.back; ++stretch) {
      follow(stretch->end, stretch->end == end ? right : 1);
    }
  }

 private:
  struct Wall {
    double side;
    Stretch* front;
    Stretch* back;
  };

  /// How far the path would climb along a stretch that starts from its last known point.
  [[nodiscard]] double climb(const Wall& wall, const Stretch& stretch) const {
    return stretch.sum + (wall.side * width_(stretch.end) - side_ * width_(done_));
  }

  void extend(Wall& wall, Stretch next, Wall& other) {
    for (; wall.back != wall.front; --wall.back) {
      const Stretch& last = wall.back[-1];
      const auto along_wall = [&](const Stretch& stretch, Index from) {
        return stretch.sum + wall.side * (width_(stretch.end) - width_(from));
      };
      const double rise =
          &last == wall.front ? climb(wall, last) : along_wall(last, wall.back[-2].end);
      if (wall.side * (along_wall(next, last.end) * last.size - rise * next.size) > 0) break;
      next = {next.sum + last.sum, next.size + last.size, next.end};
    }
    for (; wall.back == wall.front && other.front != other.back && other.front->end < next.end;
         ++other.front) {
      const Stretch& lead = *other.front;
      if (wall.side * (climb(wall, next) * lead.size - climb(other, lead) * next.size) >= 0) break;
      next = {next.sum - lead.sum, next.size - lead.size, next.end};
      follow(lead.end, other.side);
    }
    *wall.back++ = next;
  }

  /// Takes the path on to the pool `end`. The sum is formed afresh, with its rounding errors: those
  /// of the walls have been through subtractions.
  void follow(Index end, double side) {
    double sum = side * width_(end) - side_ * width_(done_);
    double lost = 0;
    double size = 0;
    for (Index k = done_; k < end; ++k) {
      const double term = pools_.sum[k];
      const double total = sum + term;
      const double added = total - sum;
      lost += (sum - (total - added)) + (term - added);
      sum = total;
      size += pools_.size[k];
    }
    std::fill(values_ + done_, values_ + end, (sum + lost) / size);
    done_ = end;
    side_ = sides_[end] = side;
  }

  Pools pools_;
  Width width_;
  Stretch* stretches_;
  double* values_;
  double* sides_;
  Index done_ = 0;
  double side_ = 0;
};

}  // namespace proxbase
