#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/algorithms/taut_string.hpp"

namespace proxbase {

/// The minimizer of ‖z − x‖²/2 + λ Σ |zᵢ₊₁ − zᵢ|, in linear time.
///
/// Sweeps first merge the pools that a look at their neighbours proves to be fused. Wherever the
/// result then jumps, it jumps the way the means of the pools do, or with weights mostly so.
/// Supposing such a jump at every border gives each pool a value. That is the answer except where a
/// jump comes out reversed, and the taut string mends those places.
class TotalVariationSolver {
 public:
  /// All NaN unless x is finite. `out` may be x.
  template <class T>
  void solve(const T* x, Index n, double lambda, T* out) const {
    if (n == 0) return;
    const OneWidth width{min(lambda, kWidest)};
    Fusion fusion(width);
    finish(Pools::of(x, n, fusion, pools_), width, out, n);
  }

  /// The same with λ times `weights[i]` on the difference after entry i.
  template <class T>
  void solve(const T* x, Index n, double lambda, const double* weights, T* out) const {
    if (n == 0) return;
    // A wall farther off than this is never touched, and its width would only cancel.
    const double farthest =
        min(kWidest, 2 * norm_linf<T>({x, Entries{nullptr, n}}) * static_cast<double>(n));
    auto* const widths = widths_.take<double>(n + 1);
    for (Index k = 1; k < n; ++k) widths[k] = min(farthest, lambda * weights[k - 1]);
    widths[0] = widths[n] = 0;
    Fusion fusion(ManyWidths{widths});
    finish(Pools::of(x, n, fusion, pools_, widths + 1), ManyWidths{widths}, out, n);
  }

 private:
  using V = Pools::V;

  /// Far past fusing everything, and safe to multiply by a size.
  static constexpr double kWidest = 1e290;

  /// λ at the border before a pool, or before each of a pack.
  struct OneWidth {
    double lambda;
    double operator()(Index /*border*/) const { return lambda; }
    V operator()(auto /*lanes*/, Index /*shift*/) const { return lambda; }
  };
  struct ManyWidths {
    const double* widths;
    double operator()(Index border) const { return widths[border]; }
    V operator()(auto lanes, Index shift) const { return lanes.load(widths + shift); }
  };

  /// Were there a jump up after pool A, the next pool B could be no higher than if the path went on
  /// to the ceiling four pools later, and A no lower than likewise. If those bounds cross, there is
  /// no jump. With fewer pools in view, the sweeps stall far from the answer.
  template <class Width>
  class Fusion {
   public:
    explicit Fusion(Width width) : width_(width) {}

    auto operator()(const Pools& chunk) {
      measure(chunk);
      return [this](Index at) {
        if constexpr (kTilts) return rules_out(1, at) && rules_out(-1, at);
        return rules_out(select(of(means_, 1, at + 1) >= of(means_, 1, at), 1, -1), at);
      };
    }

   private:
    static constexpr int kDepth = 4;
    /// Whether the walls of the tube slope against the data.
    static constexpr bool kTilts = std::same_as<Width, ManyWidths>;
    using Row = std::array<double, Pools::kChunk + 2 * Pools::kPadding>;

    /// A measure of the `span` pools from a position on.
    static V of(const auto& rows, int span, Index at) {
      return V::load(&rows[span - 1][Pools::kPadding + at]);
    }

    /// Whether there can be no jump in the direction `up` after each of a pack of pools.
    [[nodiscard]] Mask<double> rules_out(V up, Index at) const {
      // Heights are taken along the jump for B and against it for A, which looks backwards.
      const V down = -up;
      V b = ceiling(up, 1, kDepth, at + 1);
      V a = ceiling(down, -1, kDepth, at + 1 - kDepth);
      PROXBASE_UNROLL
      for (int span = kDepth - 1; span > 0; --span) {
        b = within_reach(b, up, 1, span, at + 1);
        a = within_reach(a, down, -1, span, at + 1 - span);
      }
      return a + b <= 0;
    }

    [[nodiscard]] V ceiling(V sign, [[maybe_unused]] double heading, int span, Index at) const {
      const V height = sign * of(means_, span, at);
      if constexpr (kTilts) return height + heading * of(tilts_, span, at);
      return height;
    }

    /// The path must pass through the tube at the end of those pools.
    [[nodiscard]] V within_reach(V height, V sign, double heading, int span, Index at) const {
      return clamp(height, multiply_add(sign, of(means_, span, at), of(drops_, span, at)),
                   ceiling(sign, heading, span, at));
    }

    PROXBASE_KERNEL void measure(const Pools chunk) {
      Width width = width_;
      if constexpr (kTilts) width.widths = chunk.border - 1;
      for (Index at = -std::max<Index>(kDepth, V::width); at < chunk.count + V::width;
           at += V::width) {
        const V size1 = V::load(chunk.size + at);
        const V size2 = size1 + V::load(chunk.size + at + 1);
        const V size3 = size2 + V::load(chunk.size + at + 2);
        const V size4 = size3 + V::load(chunk.size + at + 3);
        // Four reciprocals for one division.
        const V all = 1 / ((size1 * size2) * (size3 * size4));
        const V front = all * (size3 * size4);
        const V back = all * (size1 * size2);
        const std::array<V, kDepth> reciprocals{front * size2, front * size1, back * size4,
                                                back * size3};
        const V before = width(FullLanes<double>{at}, 0);
        V sum = V::load(chunk.sum + at);
        PROXBASE_UNROLL
        for (int k = 0; k < kDepth; ++k) {
          const auto write = [&](auto& rows, V rise) {
            (rise * reciprocals[k]).store(&rows[k][Pools::kPadding + at]);
          };
          const V after = width(FullLanes<double>{at}, k + 1);
          if (k > 0) sum += V::load(chunk.sum + at + k);
          write(means_, sum);
          if (k + 1 < kDepth) write(drops_, -before - after);
          if constexpr (kTilts) write(tilts_, after - before);
        }
      }
    }

    alignas(kCacheLine) std::array<Row, kDepth> means_;
    std::array<Row, kDepth - 1> drops_;
    std::array<Row, kTilts ? kDepth : 0> tilts_;
    Width width_;
  };

  template <class T, class Width>
  void finish(const Pools& pools, Width width, T* out, Index n) const {
    double* const sides = values_.take<double>(2 * (n + Pools::kPadding));
    double* const values = sides + n + Pools::kPadding;
    auto* const stretches = stretches_.take<Stretch>(2 * n);
    if (!suppose_jumps(pools, width, sides, values)) {
      std::fill_n(out, n, static_cast<T>(kNaN));
      return;
    }
    mend(pools, sides, values, TautString(pools, width, stretches, values, sides));
    pools.spread([&](Index k) { return values[k]; }, out, n);
  }

  /// Writes the side of the border before each pool, and the values. False if one is not finite.
  template <class Width>
  PROXBASE_KERNEL static bool suppose_jumps(const Pools pools, Width width, double* sides,
                                            double* values) {
    for_each_pack<double>(pools.count - 1, [&](auto lanes) {
      const auto rises = lanes.load(pools.sum + 1) * lanes.load(pools.size) >=
                         lanes.load(pools.sum) * lanes.load(pools.size + 1);
      // Where the tube has no width, a jump may go either way.
      lanes.store(sides + 1, select(width(lanes, 1) > 0, select(rises, 1, -1), 0));
    });
    sides[0] = sides[pools.count] = 0;
    V zeros = 0;
    for_each_pack<double>(pools.count, [&](auto lanes) {
      const V sum = lanes.load(pools.sum);
      const V climb = width(lanes, 1) * lanes.load(sides + 1) - width(lanes, 0) * lanes.load(sides);
      lanes.store(values, (sum + climb) / lanes.load(pools.size));
      zeros += sum * 0;
    });
    return zeros.sum() == 0;
  }

  static constexpr Index kLongWindow = 32;

  /// Takes in the neighbours that the mean of a window would overrun. On a smooth signal, where
  /// long stretches fuse, that finds the window for much less than solving ever longer ones would.
  static std::pair<Index, Index> widened_as_if_fused(const Pools& pools, const double* sides,
                                                     const double* values, Index first, Index end) {
    double sum = 0;
    double size = 0;
    const auto take_in = [&](Index k) {
      sum += values[k] * pools.size[k];
      size += pools.size[k];
    };
    for (Index k = first; k < end; ++k) take_in(k);
    while (end < pools.count && sides[end] * (values[end] * size - sum) < 0) take_in(end++);
    while (first > 0 && sides[first] * (sum - values[first - 1] * size) < 0) take_in(--first);
    return {first, end};
  }

  /// Solves a window around each reversed jump, widened until the jumps at its ends hold. Should
  /// the windows add up to twice the whole, it solves the whole.
  template <class Width>
  static void mend(const Pools& pools, const double* sides, const double* values,
                   TautString<Width> string) {
    const Index count = pools.count;
    const auto reversed = [&](Index k) {
      return k > 0 && k < count && sides[k] * (values[k] - values[k - 1]) < 0;
    };
    Index budget = count > 4 * V::width ? 2 * count : 0;
    for (Index k = 1; k < count;) {
      if (k + V::width <= count) {
        const unsigned found =
            (V::load(sides + k) * (V::load(values + k) - V::load(values + k - 1)) < 0).bits();
        k += found == 0 ? V::width : std::countr_zero(found);
        if (found == 0) continue;
      } else if (!reversed(k)) {
        ++k;
        continue;
      }
      Index first = k;
      Index end = k;
      do {
        const Index growth = std::max<Index>(1, end - first);
        const bool to_the_right = reversed(end);
        if (reversed(first)) first = std::max<Index>(0, first - growth);
        if (to_the_right) end = std::min(count, end + growth);
        if (growth >= kLongWindow)
          std::tie(first, end) = widened_as_if_fused(pools, sides, values, first, end);
        // The side of a border is known only where an earlier window left a jump.
        while (first > 0 && values[first - 1] == values[first]) --first;
        budget -= end - first;
        if (budget < 0) std::tie(first, end) = std::pair(0, count);
        string.solve(first, end);
      } while (reversed(first) || reversed(end));
      k = end + 1;
    }
  }

  Workspace pools_;
  Workspace widths_;
  Workspace values_;
  Workspace stretches_;
};

}  // namespace proxbase
