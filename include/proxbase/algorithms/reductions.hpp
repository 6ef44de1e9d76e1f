#pragma once

#include "proxbase/core/kernels.hpp"
#include "proxbase/simd/math.hpp"

namespace proxbase {

/// The keys by which entries are ranked.
struct Signed {
  template <Real V>
  V operator()(V x) const {
    return x;
  }
};
struct Magnitude {
  template <Real V>
  V operator()(V x) const {
    return abs(x);
  }
};

/// The relative tolerance of membership in a set.
template <Precision T>
inline constexpr double kMembership =
    std::same_as<T, float> ? 3.4526698e-4 : 1.4901161193847656e-8;  // √ε

/// An indicator's value: 0 if `excess` is not positive, NaN if it is NaN, and else infinite.
template <Real V>
V indicator_of(V excess) {
  return select(excess > 0, V(kInfinity), zero_or_nan(excess));
}

namespace detail {

template <class T, class Key>
PROXBASE_KERNEL double largest_in_block(const T* x, Index n, Key key) {
  Pack<T> top = -kInfinity;
  Pack<T> resting = top;
  Mask<T> nan = top > 0;
  for_each_pack<T>(n, [&](auto lanes) {
    const Pack<T> v = lanes.keep(key(lanes.load(x)), -kInfinity);
    top = std::exchange(resting, max(top, v));
    nan = nan || is_nan(v);
  });
  return any(nan) ? kNaN : max(top, resting).largest();
}

template <class T>
PROXBASE_KERNEL double subtract_in_block(const T* x, const T* b, Index n, T* out) {
  Pack<T> top = 0;
  Pack<T> resting = 0;
  for_each_pack<T>(n, [&](auto lanes) {
    const Pack<T> v = lanes.load(x);
    top = std::exchange(resting, max(top, abs(v)));
    lanes.store(out, v - lanes.load(b));
  });
  return max(top, resting).largest();
}

}  // namespace detail

/// The largest key: −∞ of no entries, and NaN if there is one.
template <class T, class Key>
double largest(const T* x, Index n, Key key) {
  const auto visit = [&](Index first, Index count) {
    return detail::largest_in_block(x + first, count, key);
  };
  if (n <= kBlock) return visit(0, n);
  return reduce_blocks<double>(
      n, 0.5, visit, +[](double a, double b) { return std::isnan(b) ? b : max(a, b); });
}

template <class T>
double norm_l1(const Input<T>& x) {
  return x.size <= kShortVector ? sum_short<T>(x.size, Magnitude(), x.data)
                                : sum_of(x, Magnitude());
}

template <class T>
double norm_linf(const Input<T>& x) {
  return max(largest(x.data, x.size, Magnitude()), 0);
}

/// Writes x − b and, from the same pass, returns the largest |xᵢ| that is not NaN.
template <class T>
double subtract_and_measure(const View<const T>& x, const Parameter& b, T* out) {
  const auto visit = [&](Index first, Index count) {
    BlockBuffer<T> buffer;
    const T* const shifts = b.read(x.part(first, count), buffer.data());
    return detail::subtract_in_block(x.data + first, shifts, count, out + first);
  };
  if (x.size <= kBlock) return visit(0, x.size);
  return reduce_blocks<double>(x.size, 1, visit, +[](double p, double q) { return max(p, q); });
}

/// Whether a sum of squares in the precision T has lost nothing to overflow or underflow.
template <class T, Real V>
auto is_safe_square(V squares) {
  using Limits = std::numeric_limits<T>;
  return squares > Limits::min() / Limits::epsilon() && squares < kInfinity;
}

/// The Euclidean norm, free of overflow and underflow.
template <class T>
double norm_l2(const Input<T>& x) {
  const auto square = [](auto v) { return v * v; };
  const double squares =
      x.size <= kShortVector ? sum_short<T>(x.size, square, x.data) : sum_of(x, square);
  if (is_safe_square<T>(squares)) return std::sqrt(squares);
  const double top = norm_linf<T>(x);
  if (!(top > 0 && top < kInfinity)) return top;
  return top * std::sqrt(sum_of(x, [top](auto v) { return (v / top) * (v / top); }));
}

template <class T>
void scale(const Input<T>& x, double factor, const View<T>& out) {
  const auto times = [](auto v, auto by) { return v * by; };
  if (x.size <= kShortVector) return transform_short(x.size, out.data, times, x.data, factor);
  transform(out, times, x, factor);
}

/// x rescaled from its norm to another, even if their ratio is out of the range of T.
template <class T>
void rescale(const Input<T>& x, double from, double to, const View<T>& out) {
  if (to == 0 || std::isnormal(static_cast<T>(to / from))) return scale(x, to / from, out);
  transform(out, [from, to](auto v) { return v / from * to; }, x);
}

/// The answer of a function whose every entry depends on a NaN.
template <class T>
double fill_nan(const View<T>& out) {
  std::fill_n(out.data, out.size, static_cast<T>(kNaN));
  return kNaN;
}

}  // namespace proxbase
