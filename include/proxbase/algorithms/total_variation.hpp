#pragma once

#include "proxbase/algorithms/taut_string.hpp"

namespace proxbase {

/// The minimizer of ‖z − x‖²/2 + λ Σ |zᵢ₊₁ − zᵢ|, in linear time.
///
/// Sweeps first merge the pools that a look at their neighbours proves to be fused. Wherever the
/// result then jumps, it jumps the way the means of the pools do, so supposing a jump at every
/// border gives each pool a value. That is the answer except where a jump comes out reversed, and
/// the taut string mends those places.
class TotalVariationSolver {
 public:
  /// All NaN unless x is finite. `out` may be x.
  template <class T>
  void solve(const T* x, Index n, double lambda, T* out) const {
    if (n == 0) return;
    lambda = min(lambda, 1e290);  // far past fusing everything, and safe to multiply by a size
    Fusion fusion(lambda);
    const Pools pools = Pools::of(x, n, fusion, pools_);
    double* const sides = values_.take<double>(2 * (n + Pools::kPadding));
    double* const values = sides + n + Pools::kPadding;
    auto* const stretches = stretches_.take<Stretch>(2 * n);
    if (!suppose_jumps(pools, lambda, sides, values)) {
      std::fill_n(out, n, static_cast<T>(kNaN));
      return;
    }
    mend(pools, sides, values,
         TautString(pools, [lambda](Index /*border*/) { return lambda; }, stretches, values));
    pools.spread([&](Index k) { return values[k]; }, out, n);
  }

  /// The same with λ times `weights[i]` on the difference after entry i. The sweeps need one λ, so
  /// the taut string does all the work.
  template <class T>
  void solve(const T* x, Index n, double lambda, const double* weights, T* out) const {
    if (n == 0) return;
    auto* const memory = pools_.take<double>(2 * n);
    const Pools pools{memory, memory + n, n};
    std::copy_n(x, n, pools.sum);
    std::fill_n(pools.size, n, 1.0);
    // A wall farther off than this is never touched, and its width would only cancel.
    double farthest = 0;
    for (Index i = 0; i < n; ++i) farthest += 2 * abs(pools.sum[i]);
    if (!std::isfinite(farthest)) return void(std::fill_n(out, n, static_cast<T>(kNaN)));
    auto* const values = values_.take<double>(2 * n + 1);
    double* const widths = values + n;
    for (Index k = 0; k <= n; ++k)
      widths[k] = k == 0 || k == n ? 0 : min(lambda * weights[k - 1], farthest);
    TautString(
        pools, [widths](Index border) { return widths[border]; }, stretches_.take<Stretch>(2 * n),
        values)
        .solve(0, n, 0, 0);
    std::copy_n(values, n, out);
  }

 private:
  using V = Pools::V;

  /// Were there a jump up after pool A, the next pool B could be no higher than if the path went on
  /// to the ceiling four pools later, and A no lower than likewise. If those bounds cross, there is
  /// no jump. With fewer pools in view, the sweeps stall far from the answer.
  class Fusion {
   public:
    explicit Fusion(double lambda) : lambda_(lambda) {}

    auto operator()(const Pools& chunk) {
      measure(chunk);
      return [this](Index at) {
        const V up = select(mean(1, at + 1) >= mean(1, at), 1, -1);
        const V down = -up;
        // Heights are taken along the jump for B and against it for A.
        V b = up * mean(kDepth, at + 1);
        V a = down * mean(kDepth, at + 1 - kDepth);
        PROXBASE_UNROLL
        for (int width = kDepth - 1; width > 0; --width) {
          b = within_reach(b, up, width, at + 1);
          a = within_reach(a, down, width, at + 1 - width);
        }
        return a + b <= 0;
      };
    }

   private:
    static constexpr int kDepth = 4;
    using Row = std::array<double, Pools::kChunk + 2 * Pools::kPadding>;

    /// The mean of the `width` pools from a position on.
    [[nodiscard]] V mean(int width, Index at) const {
      return V::load(&means_[width - 1][Pools::kPadding + at]);
    }

    /// The path must pass through the tube at the end of those pools.
    [[nodiscard]] V within_reach(V height, V sign, int width, Index at) const {
      const V ceiling = sign * mean(width, at);
      return clamp(
          height,
          multiply_add(sign, mean(width, at), V::load(&drops_[width - 1][Pools::kPadding + at])),
          ceiling);
    }

    PROXBASE_KERNEL void measure(const Pools chunk) {
      const V drop = -2 * lambda_;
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
        V sum = V::load(chunk.sum + at);
        PROXBASE_UNROLL
        for (int k = 0; k < kDepth; ++k) {
          if (k > 0) sum += V::load(chunk.sum + at + k);
          (sum * reciprocals[k]).store(&means_[k][Pools::kPadding + at]);
          if (k + 1 < kDepth) (drop * reciprocals[k]).store(&drops_[k][Pools::kPadding + at]);
        }
      }
    }

    alignas(kCacheLine) std::array<Row, kDepth> means_;
    std::array<Row, kDepth - 1> drops_;
    double lambda_;
  };

  /// Writes the side of the border before each pool, and the values. False if one is not finite.
  PROXBASE_KERNEL static bool suppose_jumps(const Pools pools, double lambda, double* sides,
                                            double* values) {
    for_each_pack<double>(pools.count - 1, [&](auto lanes) {
      const auto rises = lanes.load(pools.sum + 1) * lanes.load(pools.size) >=
                         lanes.load(pools.sum) * lanes.load(pools.size + 1);
      lanes.store(sides + 1, select(rises, 1, -1));
    });
    sides[0] = sides[pools.count] = 0;
    V zeros = 0;
    for_each_pack<double>(pools.count, [&](auto lanes) {
      const V sum = lanes.load(pools.sum);
      lanes.store(values, (sum + lambda * (lanes.load(sides + 1) - lanes.load(sides))) /
                              lanes.load(pools.size));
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
        string.solve(first, end, sides[first], sides[end]);
      } while (reversed(first) || reversed(end));
      k = end + 1;
    }
  }

  Workspace pools_;
  Workspace values_;
  Workspace stretches_;
};

}  // namespace proxbase
