#pragma once

#include "proxbase/algorithms/pools.hpp"
#include "proxbase/algorithms/reductions.hpp"

namespace proxbase {

// The forms that the derivatives of the proxes of whole vectors take.

/// The derivative along v of a map that multiplies the length of x by `ratio`, and whose new length
/// grows at the rate `slope`. `out` may be x or v.
template <class T>
void radial_derivative(const Input<T>& x, const Input<T>& v, double length, double ratio,
                       double slope, const View<T>& out) {
  const double unit = length > 0 ? 1 / length : 0;
  const double along =
      ratio == slope ? 0 : sum_of(x, [unit](auto a, auto b) { return a * unit * b; }, v.data);
  const auto mix = [ratio, unit, extra = (slope - ratio) * along](auto a, auto b) {
    return multiply_add(a * unit, extra, b * ratio);
  };
  transform(out, mix, x, v);
}

/// The derivative of the projection onto the Euclidean ball of radius r.
template <class T>
void ball_derivative(const Input<T>& x, const Input<T>& v, double r, const View<T>& out) {
  const double length = norm_l2<T>(x);
  const bool inside = length < r;
  radial_derivative(x, v, length, inside ? 1 : r == 0 ? 0 : r / length, inside, out);
}

namespace detail {

template <class T, class Sign>
PROXBASE_KERNEL TwoSums rise_and_weight(const T* x, const T* v, const T* steps, Index n,
                                        Sign sign) {
  PackSum<T> rise;
  PackSum<T> weight;
  for_each_pack<T>(n, [&](auto lanes) {
    const Pack<T> signs = lanes.keep(sign(lanes.load(x)));
    // A level mostly cuts few entries, and v is read only there.
    if (all(signs == 0)) return;
    rise.add(signs * lanes.load(v));
    weight.add(steps ? abs(signs) * lanes.load(steps) : abs(signs));
  });
  return {rise.total(), weight.total()};
}

}  // namespace detail

/// How fast a level must move so that the entries which it cuts keep their total, as x moves along
/// v. `sign(x)` is ±1 at those entries, and 0 at the others. Any `steps` are their shares of a
/// move.
template <class T, class Sign>
double rate_of_level(const Input<T>& x, const Input<T>& v, const T* steps, const Sign& sign) {
  const auto of_block = [&](Index first, Index count) {
    return detail::rise_and_weight(x.data + first, v.data + first, steps ? steps + first : steps,
                                   count, sign);
  };
  const auto [rise, weight] = reduce_blocks<TwoSums>(x.size, 1, of_block, std::plus<>());
  return rise / weight;
}

/// Replaces each run of equal values in z by the mean of v there, weighted by 1/γ. A run from
/// `first` to `last` is left at v unless `is_pool(first, last)`.
template <class T, class IsPool>
void average_over_runs(T* z, const T* v, Index n, Step<T> gamma, IsPool is_pool) {
  using V = Pack<double>;
  constexpr Index kMostRuns = 256;
  std::array<double, kMostRuns> totals;
  std::array<double, kMostRuns> weights;
  std::array<double, kMostRuns> sizes;
  for (Index first = 0, end = 0; first < n; first = end) {
    // Short runs would mispredict a branch each, so the sums start afresh through a mask.
    Index runs = 0;
    V total = 0;
    V weight = 0;
    for (Index start = first; end < n && runs < kMostRuns; ++end) {
      const double share = gamma.is_scalar() ? 1 : gamma[start] / gamma[end];
      const double next = end + 1 < n ? z[end + 1] : kNaN;
      const Mask<double> goes_on = V(z[end]) == next;
      total += share * v[end] + zero_or_nan(V(z[end]));
      weight += share;
      totals[runs] = total.first();
      weights[runs] = weight.first();
      sizes[runs] = static_cast<double>(end + 1 - start);
      total = select(goes_on, total, 0);
      weight = select(goes_on, weight, 0);
      const Index ends = 1 - (goes_on.bits() & 1U);
      runs += ends;
      start += ends * (end + 1 - start);
    }
    Pools{totals.data(), sizes.data(), runs}.spread([&](Index k) { return totals[k] / weights[k]; },
                                                    z + first, end - first);
    for (Index k = 0, start = first; k < runs; ++k) {
      const auto size = static_cast<Index>(sizes[k]);
      // One test, which seldom passes, in place of two that are hard to predict.
      if (Index{is_pool(start, start + size - 1)} * size + 1 < size)
        std::copy_n(v + start, size, z + start);
      start += size;
    }
  }
}

template <class T>
void average_over_runs(const View<T>& z, const Input<T>& v, Step<T> gamma = {}) {
  average_over_runs(z.data, v.data, z.size, gamma,
                    [](Index /*first*/, Index /*last*/) { return true; });
}

/// v where z is not zero.
template <class T>
void keep_on_support(const Input<T>& z, const Input<T>& v, const View<T>& out) {
  transform(
      out, [](auto at, auto along) { return select(at == 0, 0, along + zero_or_nan(at)); }, z, v);
}

}  // namespace proxbase
