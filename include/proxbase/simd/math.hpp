#pragma once

#include <numbers>

#include "proxbase/simd/mask.hpp"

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

/// x · 2^exponent, for a whole exponent.
template <Real V>
V ldexp(V x, Like<V> exponent) {
  if constexpr (Precision<V>) {
    return packet::pldexp(x, exponent);
#ifdef EIGEN_VECTORIZE_AVX512
  } else if constexpr (std::same_as<V, Pack<float>>) {
    return V::of(_mm512_scalef_ps(x.raw, exponent.raw));
  } else if constexpr (std::same_as<V, Pack<double>>) {
    return V::of(_mm512_scalef_pd(x.raw, exponent.raw));
#endif
  } else {
    return V::of(packet::pldexp(x.raw, exponent.raw));
  }
}

/// A positive number as mantissa · 2^exponent, with the mantissa in [1/2, 1).
template <Real V>
struct Binary {
  V mantissa;
  V exponent;
};

template <Real V>
Binary<V> frexp(V x) {
  Binary<V> parts;
  if constexpr (Precision<V>) {
    parts.mantissa = packet::pfrexp(x, parts.exponent);
#ifdef EIGEN_VECTORIZE_AVX512
  } else if constexpr (std::same_as<V, Pack<float>>) {
    parts.mantissa = V::of(_mm512_getmant_ps(x.raw, _MM_MANT_NORM_p5_1, _MM_MANT_SIGN_src));
    parts.exponent = V::of(_mm512_getexp_ps(x.raw)) + 1;
  } else if constexpr (std::same_as<V, Pack<double>>) {
    parts.mantissa = V::of(_mm512_getmant_pd(x.raw, _MM_MANT_NORM_p5_1, _MM_MANT_SIGN_src));
    parts.exponent = V::of(_mm512_getexp_pd(x.raw)) + 1;
#endif
  } else {
    parts.mantissa = V::of(packet::pfrexp(x.raw, parts.exponent.raw));
  }
  return parts;
}

/// The same with the mantissa between 1/√2 and √2.
template <Real V>
Binary<V> centered_frexp(V x) {
  const auto [mantissa, exponent] = frexp(x);
  const auto low = mantissa < std::numbers::sqrt2 / 2;
  return {select(low, mantissa + mantissa, mantissa), select(low, exponent - 1, exponent)};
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

inline constexpr double kLn2High = 0.693359375;  // few bits: its product with an exponent is exact
inline constexpr double kLn2Low = -2.1219444005469058277e-4;

template <Real V>
V exp(V x) {
  if constexpr (Precision<V>) {
    return std::exp(x);
  } else {
    constexpr bool single = std::same_as<V, Pack<float>>;
    constexpr double past_range = single ? 110 : 750;
    const V bounded = clamp(x, -past_range, past_range);
    const V n = floor(multiply_add(bounded, std::numbers::log2e, 0.5));
    const V r = multiply_add(n, -kLn2Low, multiply_add(n, -kLn2High, bounded));
    // Taylor's series on |r| ≤ ln(2)/2, by even and odd terms to halve the chain of dependencies.
    const V r2 = r * r;
    V even;
    V odd;
    if constexpr (single) {
      even = polynomial(r2, 1. / 2, 1. / 24, 1. / 720);
      odd = polynomial(r2, 1. / 6, 1. / 120, 1. / 5040);
    } else {
      even = polynomial(r2, 1. / 2, 1. / 24, 1. / 720, 1. / 40320, 1. / 3628800, 1. / 479001600);
      odd =
          polynomial(r2, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800, 1. / 6227020800);
    }
    return ldexp(multiply_add(multiply_add(odd, r, even), r2, r) + 1, n);
  }
}

/// log((1 + s)/(1 − s)) for |s| ≤ 3 − 2√2, that is for a ratio between 1/√2 and √2.
template <Real V>
V log_of_ratio(V s) {
  const V s2 = s * s;
  V series;
  if constexpr (std::same_as<typename ScalarOf<V>::type, float>) {
    series = polynomial(s2, 2. / 3, 2. / 5, 2. / 7, 2. / 9);
  } else {
    const V s4 = s2 * s2;
    series = multiply_add(polynomial(s4, 2. / 5, 2. / 9, 2. / 13, 2. / 17), s2,
                          polynomial(s4, 2. / 3, 2. / 7, 2. / 11, 2. / 15, 2. / 19));
  }
  return multiply_add(s * s2, series, s + s);
}

/// log(x + tail), where `tail` is what rounding took from x.
template <class T>
Pack<T> log_of_sum(Pack<T> x, Pack<T> tail) {
  using V = Pack<T>;
  const auto [mantissa, exponent] = centered_frexp(x);
  const V near_one = log_of_ratio((mantissa - 1 + select(exponent == 0, tail, 0)) / (mantissa + 1));
  const V regular = multiply_add(exponent, kLn2High, multiply_add(exponent, kLn2Low, near_one));
  const V special = select(x < 0, kNaN, select(x == 0, -kInfinity, x));
  return select(x > 0 && x < kInfinity, regular, special);
}

template <Real V>
V log(V x) {
  if constexpr (Precision<V>) {
    return std::log(x);
  } else {
    return log_of_sum(x, V(-0.0));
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
    const auto [mantissa, exponent] = centered_frexp(x);
    const V whole = floor(multiply_add(exponent, q_high, 0.5));
    const V fraction = multiply_add(exponent, q - q_high, exponent * q_high - whole);
    const V rest = multiply_add(log_of_ratio((mantissa - 1) / (mantissa + 1)), q,
                                fraction * std::numbers::ln2);
    return select(x > 0 && x < kInfinity, ldexp(exp(rest), whole), x);
  }
}

}  // namespace proxbase
