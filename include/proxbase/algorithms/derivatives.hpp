#pragma once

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

/// Replaces each run of equal values in z by the mean of v there, weighted by 1/γ. A run from
/// `first` to `last` is left at v unless `is_pool(first, last)`.
template <class T, class IsPool>
void average_over_runs(T* z, const T* v, Index n, Step<T> gamma, IsPool is_pool) {
  for (Index first = 0, end = 0; first < n; first = end) {
    double total = zero_or_nan(z[first]);
    double weight = 0;
    do {
      const double share = gamma.is_scalar() ? 1 : gamma[first] / gamma[end];
      total += share * v[end];
      weight += share;
      ++end;
    } while (end < n && z[end] == z[first]);
    const bool pooled = end - first == 1 || is_pool(first, end - 1);
    for (Index i = first; i < end; ++i) z[i] = pooled ? static_cast<T>(total / weight) : v[i];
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
