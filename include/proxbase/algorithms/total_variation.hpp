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
    Fusion fusion{lambda};
    const Pools pools = Pools::of(x, n, fusion, pools_);
    double* const sides = values_.take<double>(2 * (n + Pools::kPadding));
    double* const values = sides + n + Pools::kPadding;
    auto* const stretches = stretches_.take<TautString::Stretch>(2 * n);
    if (!suppose_jumps(pools, lambda, sides, values)) {
      std::fill_n(out, n, static_cast<T>(kNaN));
      return;
    }
    mend(pools.count, sides, values, TautString(pools, lambda, stretches, values));
    pools.spread([&](Index k) { return values[k]; }, out, n);
  }

 private:
  using V = Pools::V;

  /// Were there a jump up after pool A, the next pool B could be no higher than if the path went on
  /// to the ceiling two pools later, and A no lower than likewise. If those bounds cross, there is
  /// no jump.
  struct Fusion {
    double lambda;
    /// For each pool: its mean, how far λ can move it, and its mean together with the next.
    std::array<double, Pools::kChunk + Pools::kPadding> mean, reach;
    std::array<double, Pools::kChunk + Pools::kPadding + V::width> joint;

    explicit Fusion(double lambda) : lambda(lambda) {}

    PROXBASE_KERNEL void measure(const Pools chunk) {
      const V width = 2 * lambda;
      for (Index at = 0; at <= chunk.count; at += V::width) {
        const V sum = V::load(chunk.sum + at);
        const V size = V::load(chunk.size + at);
        const V joint_size = size + V::load(chunk.size + at + 1);
        const V reciprocal = 1 / (size * joint_size);
        (sum * (joint_size * reciprocal)).store(&mean[at]);
        (width * (joint_size * reciprocal)).store(&reach[at]);
        ((sum + V::load(chunk.sum + at + 1)) * (size * reciprocal)).store(&joint[V::width + at]);
      }
      // The pools at the ends of the chunk have no neighbour to lean on.
      joint[V::width - 1] = mean[0];
      joint[V::width + chunk.count - 1] = mean[chunk.count - 1];
    }

    auto operator()(const Pools& chunk) {
      measure(chunk);
      return [this](Index at) {
        const V a = V::load(&mean[at]);
        const V b = V::load(&mean[at + 1]);
        // How far each pool surely moves towards the other.
        const V up = select(b >= a, 1, -1);
        const V from_a =
            clamp(up * (V::load(&joint[V::width + at - 1]) - a), 0, V::load(&reach[at]));
        const V from_b =
            clamp(up * (b - V::load(&joint[V::width + at + 1])), 0, V::load(&reach[at + 1]));
        return from_a + from_b >= abs(b - a);
      };
    }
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

  /// Solves a window around each reversed jump, widened until the jumps at its ends hold. Should
  /// the windows add up to twice the whole, it solves the whole.
  static void mend(Index count, const double* sides, const double* values, TautString string) {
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
        // The side of a border is known only where an earlier window left a jump.
        while (first > 0 && values[first - 1] == values[first]) --first;
        if ((budget -= end - first) < 0) std::tie(first, end) = std::pair(0, count);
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
