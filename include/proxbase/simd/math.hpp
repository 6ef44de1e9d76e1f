#pragma once

#include <numbers>

#include "proxbase/simd/binary.hpp"

namespace proxbase {

/// Correctly rounded. Eigen's packet root is an approximation that flushes tiny arguments.
template <Real V>
V sqrt(V x) {
  if constexpr (Precision<V>) {
    return std::sqrt(x);
#if defined(EIGEN_VECTORIZE_AVX512)
  } else if constexpr (std::same_as<V, Pack<float>>) {
    return V::of(_mm512_sqrt_ps(x.raw));
  } else if constexpr (std::same_as<V, Pack<double>>) {
    return V::of(_mm512_sqrt_pd(x.raw));
#elif defined(EIGEN_VECTORIZE_AVX)
  } else if constexpr (std::same_as<V, Pack<float>>) {
    return V::of(_mm256_sqrt_ps(x.raw));
#elif defined(EIGEN_VECTORIZE_SSE2)
  } else if constexpr (std::same_as<V, Pack<float>>) {
    return V::of(_mm_sqrt_ps(x.raw));
#endif
  } else {
    return V::of(packet::psqrt(x.raw));
  }
}

template <Real V>
V floor(V x) {
  if constexpr (Precision<V>) {
    return std::floor(x);
  } else {
    return V::of(packet::pfloor(x.raw));
  }
}

/// c[0] + c[1] x + c[2] x² + ...
template <Real V, class... Rest>
V polynomial(V x, Like<V> constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return constant;
  } else {
    return multiply_add(polynomial(x, rest...), x, constant);
  }
}

// Eigen's exp and log stop at the smallest normal number, where the tails of a logistic loss or an
// entropy go on. These keep to two ulps down to zero, and spend fewer instructions.

// Few bits, so that its product with an exponent is exact.
inline constexpr double kLn2High = 0.693145751953125;
inline constexpr double kLn2Low = 1.4286068203094172321e-6;

/// exp(r) for |r| ≤ ln(2)/2 by Taylor's series, in even and odd terms to halve its latency.
template <Precision T>
Pack<T> exp_near_zero(Pack<T> r) {
  const Pack<T> r2 = r * r;
  Pack<T> even;
  Pack<T> odd;
  if constexpr (std::same_as<T, float>) {
    even = polynomial(r2, 1. / 2, 1. / 24, 1. / 720);
    odd = polynomial(r2, 1. / 6, 1. / 120, 1. / 5040);
  } else {
    even = polynomial(r2, 1. / 2, 1. / 24, 1. / 720, 1. / 40320, 1. / 3628800, 1. / 479001600);
    odd = polynomial(r2, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800, 1. / 6227020800);
  }
  return multiply_add(multiply_add(odd, r, even), r2, r) + 1;
}

template <Real V>
V exp(V x) {
  if constexpr (Precision<V>) {
    return std::exp(x);
  } else {
    constexpr double past_range = std::same_as<V, Pack<float>> ? 110 : 750;
    const V bounded = clamp(x, -past_range, past_range);
    const V n = floor(multiply_add(bounded, std::numbers::log2e, 0.5));
    return ldexp(exp_near_zero(multiply_add(n, -kLn2Low, multiply_add(n, -kLn2High, bounded))), n);
  }
}

/// log((1 + s)/(1 − s)) for |s| ≤ 1/5, that is for a ratio between 2/3 and 3/2. The coefficients
/// interpolate at Chebyshev's nodes.
template <Real V>
V log_of_ratio(V s) {
  const V s2 = s * s;
  V series;
  if constexpr (std::same_as<typename ScalarOf<V>::type, float>) {
    series = polynomial(s2, 0.66666666, 0.40000311, 0.28532745, 0.23747345);
  } else {
    const V s4 = s2 * s2;
    const V even =
        polynomial(s4, 2. / 3, 0.2857142856733919, 0.18181738454723026, 0.1321036048513262);
    const V odd = polynomial(s4, 0.400000000000078, 0.22222223037807243, 0.15388834677801916,
                             0.13604015707124079);
    series = multiply_add(odd, s2, even);
  }
  return multiply_add(s * s2, series, s + s);
}

/// log(x + tail), where `tail` is what rounding took from x.
template <class T, class... Tail>
Pack<T> log_of_sum(Pack<T> x, Tail... tail) {
  auto [mantissa, exponent] = frexp(x);
  const Pack<T> excess = ((mantissa - 1) + ... + select(exponent == 0, tail, 0));
  const Pack<T> near_one = log_of_ratio(excess / (mantissa + 1));
  return multiply_add(exponent, kLn2High, multiply_add(exponent, kLn2Low, near_one));
}

template <Real V>
V log(V x) {
  if constexpr (Precision<V>) {
    return std::log(x);
  } else {
    return log_of_sum(x);
  }
}

template <Real V>
V log1p(V x) {
  if constexpr (Precision<V>) {
    return std::log1p(x);
  } else {
    const V sum = x + 1;
    return log_of_sum(sum, x - (sum - 1));
  }
}

/// x^q for x ≥ 0 and 0 < q < 1. exp(q log x) would lose as many ulps as log x is large, so the
/// binary exponent of x is multiplied by q exactly.
template <Real V>
V fractional_power(V x, double q) {
  if constexpr (Precision<V>) {
    return std::pow(x, static_cast<V>(q));
  } else {
    if (q == 0.5) return sqrt(x);
    const double q_high = static_cast<int>(q * 4096) / 4096.0;
    auto [mantissa, exponent] = frexp(x);
    // The mantissa's logarithm is not yet known, but this is near enough to choose the exponent.
    const V rough = multiply_add(mantissa - 1, polynomial(mantissa, 2.1, -0.62), exponent);
    const V whole = floor(multiply_add(rough, q, 0.5));
    const V fraction = multiply_add(exponent, q - q_high, multiply_add(exponent, q_high, -whole));
    const V rest = multiply_add(log_of_ratio((mantissa - 1) / (mantissa + 1)), q,
                                fraction * std::numbers::ln2);
    return select(abs(exponent) < kInfinity, ldexp(exp_near_zero(rest), whole), x);
  }
}

}  // namespace proxbase
