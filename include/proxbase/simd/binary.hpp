#pragma once

// Numbers taken apart into a mantissa and a power of two, and put together again.

#include "proxbase/simd/mask.hpp"

namespace proxbase {

/// mantissa · 2^exponent, with the mantissa in [3/4, 3/2).
template <Real V>
struct Binary {
  V mantissa;
  V exponent;
};

#if defined(EIGEN_VECTORIZE_AVX2) && !defined(EIGEN_VECTORIZE_AVX512)
namespace detail {

/// The fields of the numbers in a pack. AVX2 reaches them only through its integer instructions.
template <Precision T>
struct Fields {
  using V = Pack<T>;
  static constexpr bool kSingle = std::same_as<T, float>;
  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr double kBias = std::numeric_limits<T>::max_exponent - 1;
  /// This plus a small whole number has that number as its last bits.
  static constexpr double kWhole = kSingle ? 0x1p23 : 0x1p52;

  static __m256i bits(V x) { return std::bit_cast<__m256i>(x.raw); }
  static V number(__m256i bits) { return V::of(std::bit_cast<typename V::Register>(bits)); }

  static __m256i to_exponent(__m256i whole) {
    return kSingle ? _mm256_slli_epi32(whole, kFraction) : _mm256_slli_epi64(whole, kFraction);
  }
  static __m256i from_exponent(__m256i bits) {
    return kSingle ? _mm256_srli_epi32(bits, kFraction) : _mm256_srli_epi64(bits, kFraction);
  }

  /// For an exponent in the normal range, which is rounded to a whole one.
  static V power_of_two(V exponent) {
    return number(to_exponent(bits(exponent + (kWhole + kBias))));
  }

  /// For positive normal numbers. No carry crosses a lane, so one width of integer serves both.
  static Binary<V> split(V x) {
    const __m256i raised = _mm256_add_epi32(bits(x), _mm256_sub_epi32(bits(1), bits(0.75)));
    const __m256i fraction = _mm256_andnot_si256(bits(kInfinity), raised);
    return {number(_mm256_add_epi32(fraction, bits(0.75))),
            number(_mm256_or_si256(from_exponent(raised), bits(kWhole))) - (kWhole + kBias)};
  }
};

}  // namespace detail
#endif

/// Zero has the exponent −∞ and infinity +∞. Of a negative number or a NaN, a part is NaN.
template <Precision T>
Binary<Pack<T>> frexp(Pack<T> x) {
  using V = Pack<T>;
#if defined(EIGEN_VECTORIZE_AVX512)
  constexpr auto signs =
      static_cast<_MM_MANTISSA_SIGN_ENUM>(_MM_MANT_SIGN_nan | _MM_MANT_SIGN_zero);
  if constexpr (std::same_as<T, float>) {
    const auto mantissa = _mm512_getmant_ps(x.raw, _MM_MANT_NORM_p75_1p5, signs);
    return {V::of(mantissa), V::of(_mm512_getexp_ps(x.raw)) - V::of(_mm512_getexp_ps(mantissa))};
  } else {
    const auto mantissa = _mm512_getmant_pd(x.raw, _MM_MANT_NORM_p75_1p5, signs);
    return {V::of(mantissa), V::of(_mm512_getexp_pd(x.raw)) - V::of(_mm512_getexp_pd(mantissa))};
  }
#else
#ifdef EIGEN_VECTORIZE_AVX2
  // Zeros are common in sparse data, so they stay on the quick path.
  const auto is_zero = x == 0;
  if (all(is_zero || (x >= std::numeric_limits<T>::min() && x < kInfinity))) [[likely]] {
    auto [mantissa, exponent] = detail::Fields<T>::split(x);
    return {abs(mantissa), select(is_zero, -kInfinity, exponent)};
  }
#endif
  V exponent;
  const V mantissa = V::of(packet::pfrexp(x.raw, exponent.raw));
  const auto low = mantissa < 0.75;
  const auto regular = x > 0 && x < kInfinity;
  return {select(regular, select(low, mantissa + mantissa, mantissa), 1),
          select(regular, select(low, exponent - 1, exponent),
                 select(x < 0, kNaN, select(x == 0, -kInfinity, x)))};
#endif
}

/// x · 2^exponent, for x near 1 and a whole exponent that is less than twice the largest.
template <Precision T>
Pack<T> ldexp(Pack<T> x, Pack<T> exponent) {
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (std::same_as<T, float>) {
    return Pack<T>::of(_mm512_scalef_ps(x.raw, exponent.raw));
  } else {
    return Pack<T>::of(_mm512_scalef_pd(x.raw, exponent.raw));
  }
#elif defined(EIGEN_VECTORIZE_AVX2)
  // In two halves, of which each is a normal number. One is rounded up and the other down.
  const auto half = [&](double lean) {
    return detail::Fields<T>::power_of_two(multiply_add(exponent, 0.5, lean));
  };
  return x * half(0.25) * half(-0.25);
#else
  return Pack<T>::of(packet::pldexp(x.raw, exponent.raw));
#endif
}

}  // namespace proxbase
