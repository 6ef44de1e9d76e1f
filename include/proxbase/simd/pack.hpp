#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

// A kernel is compiled as one loop with all that it calls inlined, so that whatever does not
// depend on the entry is computed once, before the loop.
#ifdef _MSC_VER
#define PROXBASE_NOINLINE __declspec(noinline)
#define PROXBASE_KERNEL __declspec(noinline)
#define PROXBASE_UNROLL
#else
#define PROXBASE_NOINLINE [[gnu::noinline]]
#define PROXBASE_KERNEL [[gnu::noinline, gnu::flatten]]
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

  /// first, first + 1, first + 2, ...
  static Pack counting_from(T first) { return of(packet::plset<Register>(first)); }

  [[nodiscard]] T first() const { return packet::pfirst(raw); }
  [[nodiscard]] T sum() const {
#ifdef EIGEN_VECTORIZE_AVX512
    // Halves are added to halves, so rotating the lanes changes no bit. Eigen adds neighbours.
    if constexpr (std::same_as<T, float>) {
      return _mm512_reduce_add_ps(raw);
    } else {
      return _mm512_reduce_add_pd(raw);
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

}  // namespace proxbase
