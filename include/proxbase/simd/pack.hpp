#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include "proxbase/simd/build_checks.hpp"

// A kernel is compiled as one loop with all that it calls inlined, so that whatever does not
// depend on the entry is computed once, before the loop. The thin layers that lead to a kernel are
// inlined too: on a short vector, handing views down through memory costs more than the loop.
#ifdef _MSC_VER
#define PROXBASE_INLINE __forceinline
#define PROXBASE_NOINLINE __declspec(noinline)
#define PROXBASE_KERNEL __declspec(noinline)
#define PROXBASE_FLATTEN
#define PROXBASE_UNROLL
#else
#define PROXBASE_INLINE [[gnu::always_inline]] inline
#define PROXBASE_NOINLINE [[gnu::noinline]]
#define PROXBASE_KERNEL [[gnu::noinline, gnu::flatten]]
#define PROXBASE_FLATTEN [[gnu::flatten]]
#define PROXBASE_UNROLL _Pragma("GCC unroll 16")
#endif

namespace proxbase {

using Index = Eigen::Index;

template <class T>
concept Precision = std::same_as<T, float> || std::same_as<T, double>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

namespace packet = Eigen::internal;

/// As many values as fill a register of the instruction set that the code is compiled for.
template <Precision T>
struct Pack {
  using Scalar = T;
  using Register = typename packet::packet_traits<T>::type;
  static constexpr Index width = packet::packet_traits<T>::size;

  Register raw;

  Pack() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): lets a formula mix packs and numbers
  Pack(double value) : raw(packet::pset1<Register>(static_cast<T>(value))) {}

  static Pack of(Register raw) {
    Pack result;
    result.raw = raw;
    return result;
  }

  static Pack load(const T* from) { return of(packet::ploadu<Register>(from)); }
  void store(T* to) const { packet::pstoreu(to, raw); }

  /// Stores past the cache, to an aligned address. `finish_streaming` must follow the last.
  void stream(T* to) const {
#if defined(EIGEN_VECTORIZE_AVX512)
    _mm512_stream_ps(reinterpret_cast<float*>(to), std::bit_cast<__m512>(raw));
#elif defined(EIGEN_VECTORIZE_AVX)
    _mm256_stream_ps(reinterpret_cast<float*>(to), std::bit_cast<__m256>(raw));
#else
    store(to);
#endif
  }

  /// first, first + 1, first + 2, ...
  static Pack counting_from(T first) { return of(packet::plset<Register>(first)); }

  [[nodiscard]] T first() const { return packet::pfirst(raw); }
  /// With AVX, halves are added to halves, so rotating the lanes changes no bit.
  [[nodiscard]] T sum() const {
#if defined(EIGEN_VECTORIZE_AVX512)
    if constexpr (std::same_as<T, float>) {
      return _mm512_reduce_add_ps(raw);
    } else {
      return _mm512_reduce_add_pd(raw);
    }
#elif defined(EIGEN_VECTORIZE_AVX)
    if constexpr (std::same_as<T, float>) {
      const __m128 four = _mm_add_ps(_mm256_castps256_ps128(raw), _mm256_extractf128_ps(raw, 1));
      const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
      return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
    } else {
      const __m128d two = _mm_add_pd(_mm256_castpd256_pd128(raw), _mm256_extractf128_pd(raw, 1));
      return _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)));
    }
#else
    return packet::predux(raw);
#endif
  }
  [[nodiscard]] T largest() const { return packet::predux_max(raw); }
  [[nodiscard]] T smallest() const { return packet::predux_min(raw); }
  [[nodiscard]] Pack reversed() const { return of(packet::preverse(raw)); }

  friend Pack operator+(Pack a, Pack b) { return of(packet::padd(a.raw, b.raw)); }
  friend Pack operator-(Pack a, Pack b) { return of(packet::psub(a.raw, b.raw)); }
  friend Pack operator*(Pack a, Pack b) { return of(packet::pmul(a.raw, b.raw)); }
  friend Pack operator/(Pack a, Pack b) { return of(packet::pdiv(a.raw, b.raw)); }
  friend Pack operator-(Pack a) { return of(packet::pxor(a.raw, Pack(-0.0).raw)); }
  Pack& operator+=(Pack other) { return *this = *this + other; }
};

/// Orders the streamed stores before those that follow.
inline void finish_streaming() {
#ifdef EIGEN_VECTORIZE_AVX
  _mm_sfence();
#endif
}

template <class V>
struct ScalarOf {
  using type = V;
};
template <class T>
struct ScalarOf<Pack<T>> {
  using type = T;
};

/// A number or a pack of numbers: what a formula is written over.
template <class V>
concept Real = Precision<typename ScalarOf<V>::type>;

template <Real V>
inline constexpr double kEpsilon = std::numeric_limits<typename ScalarOf<V>::type>::epsilon();

/// An argument that follows the type of another, so that a number may stand for a pack.
template <class V>
using Like = std::type_identity_t<V>;

template <Real V>
V abs(V x) {
  if constexpr (Precision<V>) {
    return std::abs(x);
  } else {
    return V::of(packet::pabs(x.raw));
  }
}

/// min, max and clamp pass on a NaN in their first argument.
template <Real V>
V min(V x, Like<V> bound) {
  if constexpr (Precision<V>) {
    return std::min(x, bound);
  } else {
    return V::of(packet::pmin(x.raw, bound.raw));
  }
}

template <Real V>
V max(V x, Like<V> bound) {
  if constexpr (Precision<V>) {
    return std::max(x, bound);
  } else {
    return V::of(packet::pmax(x.raw, bound.raw));
  }
}

template <Real V>
V clamp(V x, Like<V> lower, Like<V> upper) {
  return min(max(x, lower), upper);
}

/// a * b + c, in one rounding where the processor can.
template <Real V>
V multiply_add(V a, Like<V> b, Like<V> c) {
  if constexpr (Precision<V>) {
    return packet::pmadd(a, b, c);
  } else {
    return V::of(packet::pmadd(a.raw, b.raw, c.raw));
  }
}

/// `magnitude`, which must not be negative, with the sign of `x`.
template <Real V>
V with_sign_of(V x, Like<V> magnitude) {
  if constexpr (Precision<V>) {
    return std::copysign(magnitude, x);
  } else {
    return V::of(packet::por(magnitude.raw, packet::pand(x.raw, V(-0.0).raw)));
  }
}

/// 1 if the sign bits agree, and else −1.
template <Real V>
V product_of_signs(V a, V b) {
  if constexpr (Precision<V>) {
    return std::signbit(a) == std::signbit(b) ? 1 : -1;
  } else {
    return with_sign_of(V::of(packet::pxor(a.raw, b.raw)), 1);
  }
}

}  // namespace proxbase
