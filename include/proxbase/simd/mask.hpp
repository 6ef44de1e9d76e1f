#pragma once

#include "proxbase/simd/pack.hpp"

namespace proxbase {

#ifdef EIGEN_VECTORIZE_AVX512

/// A truth value per lane. Eigen would widen AVX-512's mask registers to packets and narrow them
/// again at each select, which doubles the cost of a piecewise formula.
template <Precision T>
struct Mask {
  using Register = std::conditional_t<std::same_as<T, float>, __mmask16, __mmask8>;
  Register raw;

  static Mask less(Pack<T> a, Pack<T> b) { return compare<_CMP_LT_OQ>(a, b); }
  static Mask less_equal(Pack<T> a, Pack<T> b) { return compare<_CMP_LE_OQ>(a, b); }
  static Mask equal(Pack<T> a, Pack<T> b) { return compare<_CMP_EQ_OQ>(a, b); }
  static Mask first_lanes(Index count) { return {static_cast<Register>((1U << count) - 1)}; }

  /// Bit i is lane i.
  [[nodiscard]] unsigned bits() const { return raw; }

  [[nodiscard]] Pack<T> choose(Pack<T> yes, Pack<T> no) const {
    if constexpr (std::same_as<T, float>) {
      return Pack<T>::of(_mm512_mask_blend_ps(raw, no.raw, yes.raw));
    } else {
      return Pack<T>::of(_mm512_mask_blend_pd(raw, no.raw, yes.raw));
    }
  }

  friend Mask operator&&(Mask a, Mask b) { return {static_cast<Register>(a.raw & b.raw)}; }
  friend Mask operator||(Mask a, Mask b) { return {static_cast<Register>(a.raw | b.raw)}; }
  friend Mask operator!(Mask a) { return {static_cast<Register>(~a.raw)}; }

 private:
  template <int Predicate>
  static Mask compare(Pack<T> a, Pack<T> b) {
    if constexpr (std::same_as<T, float>) {
      return {_mm512_cmp_ps_mask(a.raw, b.raw, Predicate)};
    } else {
      return {_mm512_cmp_pd_mask(a.raw, b.raw, Predicate)};
    }
  }
};

#else

/// A truth value per lane.
template <Precision T>
struct Mask {
#if defined(EIGEN_VECTORIZE_AVX) && defined(__GNUC__)
  // Told by its own operators that these are masks, the compiler spares an instruction a select.
  decltype(Pack<T>().raw < Pack<T>().raw) raw;

  static Mask less(Pack<T> a, Pack<T> b) { return {a.raw < b.raw}; }
  static Mask less_equal(Pack<T> a, Pack<T> b) { return {a.raw <= b.raw}; }
  static Mask equal(Pack<T> a, Pack<T> b) { return {a.raw == b.raw}; }

  [[nodiscard]] Pack<T> choose(Pack<T> yes, Pack<T> no) const {
    return Pack<T>::of(raw ? yes.raw : no.raw);
  }

  friend Mask operator&&(Mask a, Mask b) { return {a.raw & b.raw}; }
  friend Mask operator||(Mask a, Mask b) { return {a.raw | b.raw}; }
  friend Mask operator!(Mask a) { return {~a.raw}; }
#else
  typename Pack<T>::Register raw;

  static Mask less(Pack<T> a, Pack<T> b) { return {packet::pcmp_lt(a.raw, b.raw)}; }
  static Mask less_equal(Pack<T> a, Pack<T> b) { return {packet::pcmp_le(a.raw, b.raw)}; }
  static Mask equal(Pack<T> a, Pack<T> b) { return {packet::pcmp_eq(a.raw, b.raw)}; }

  [[nodiscard]] Pack<T> choose(Pack<T> yes, Pack<T> no) const {
    return Pack<T>::of(packet::pselect(raw, yes.raw, no.raw));
  }

  friend Mask operator&&(Mask a, Mask b) { return {packet::pand(a.raw, b.raw)}; }
  friend Mask operator||(Mask a, Mask b) { return {packet::por(a.raw, b.raw)}; }
  friend Mask operator!(Mask a) { return {packet::pandnot(packet::ptrue(a.raw), a.raw)}; }
#endif

  static Mask first_lanes(Index count) {
    return less(Pack<T>::counting_from(0), static_cast<double>(count));
  }

  /// Bit i is lane i.
  [[nodiscard]] unsigned bits() const {
#if defined(EIGEN_VECTORIZE_AVX)
    if constexpr (std::same_as<T, float>) {
      return _mm256_movemask_ps(std::bit_cast<__m256>(raw));
    } else {
      return _mm256_movemask_pd(std::bit_cast<__m256d>(raw));
    }
#elif defined(EIGEN_VECTORIZE_SSE2)
    if constexpr (std::same_as<T, float>) {
      return _mm_movemask_ps(raw);
    } else {
      return _mm_movemask_pd(raw);
    }
#else
    static constexpr std::array<T, 16> powers{1,   2,   4,    8,    16,   32,   64,    128,
                                              256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    return static_cast<unsigned>(choose(Pack<T>::load(powers.data()), 0).sum());
#endif
  }
};

#endif

template <class T>
Mask<T> operator<(Pack<T> a, Like<Pack<T>> b) {
  return Mask<T>::less(a, b);
}
template <class T>
Mask<T> operator<=(Pack<T> a, Like<Pack<T>> b) {
  return Mask<T>::less_equal(a, b);
}
template <class T>
Mask<T> operator>(Pack<T> a, Like<Pack<T>> b) {
  return Mask<T>::less(b, a);
}
template <class T>
Mask<T> operator>=(Pack<T> a, Like<Pack<T>> b) {
  return Mask<T>::less_equal(b, a);
}
template <class T>
Mask<T> operator==(Pack<T> a, Like<Pack<T>> b) {
  return Mask<T>::equal(a, b);
}

/// `condition ? yes : no` in each lane. Both are evaluated; a NaN in the other is harmless.
template <class T>
Pack<T> select(Mask<T> condition, Like<Pack<T>> yes, Like<Pack<T>> no) {
  return condition.choose(yes, no);
}
template <class Yes, class No>
std::common_type_t<Yes, No> select(bool condition, Yes yes, No no) {
  return condition ? yes : no;
}

template <class T>
bool any(Mask<T> condition) {
  return condition.bits() != 0;
}
inline bool any(bool condition) { return condition; }

template <class T>
bool all(Mask<T> condition) {
  return condition.bits() == (1U << Pack<T>::width) - 1;
}

template <class T>
Index count(Mask<T> condition) {
  return std::popcount(condition.bits());
}

template <Real V>
auto is_nan(V x) {
  return !(x == x);  // NOLINT(misc-redundant-expression)
}

}  // namespace proxbase
