#pragma once

#include <cstdint>

#include "proxbase/simd/lanes.hpp"

namespace proxbase {

namespace detail {

/// For each set of lanes, the 32-bit words that hold them, moved to the front.
template <Precision T>
inline constexpr auto kCompressions = [] {
  constexpr int words = sizeof(T) == sizeof(float) ? 1 : 2;
  std::array<std::array<std::uint8_t, 8>, 1U << (8 / words)> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (int word = 0, next = 0; word < 8; ++word) {
      if ((bits >> (word / words) & 1U) != 0) table[bits][next++] = static_cast<std::uint8_t>(word);
    }
  }
  return table;
}();

}  // namespace detail

/// Writes the lanes named by `bits` side by side and returns how many they are. It may write a
/// whole pack, so `out` needs room for one.
template <Precision T>
Index compress(Pack<T> values, unsigned bits, T* out) {
#if defined(EIGEN_VECTORIZE_AVX512)
  // In a register and then stored: compressing straight to memory is very slow on AMD processors.
  const auto mask = static_cast<typename Mask<T>::Register>(bits);
  if constexpr (std::same_as<T, float>) {
    _mm512_storeu_ps(out, _mm512_mask_compress_ps(values.raw, mask, values.raw));
  } else {
    _mm512_storeu_pd(out, _mm512_mask_compress_pd(values.raw, mask, values.raw));
  }
  return std::popcount(bits);
#elif defined(EIGEN_VECTORIZE_AVX2)
  const __m256i words = _mm256_cvtepu8_epi32(_mm_loadu_si64(detail::kCompressions<T>[bits].data()));
  if constexpr (std::same_as<T, float>) {
    _mm256_storeu_ps(out, _mm256_permutevar8x32_ps(values.raw, words));
  } else {
    _mm256_storeu_pd(
        out, _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(values.raw), words)));
  }
  return std::popcount(bits);
#else
  std::array<T, Pack<T>::width> lanes;
  values.store(lanes.data());
  Index kept = 0;
  for (Index lane = 0; lane < Pack<T>::width; ++lane) {
    out[kept] = lanes[lane];
    kept += bits >> lane & 1U;
  }
  return kept;
#endif
}

/// Writes side by side those of n values that `mark(lanes)`, which returns a pack and a mask,
/// picks. Returns how many they are. It is quickest when they are few.
template <Precision T, class Mark>
Index keep_marked(Index n, const Mark& mark, T* out) {
  constexpr Index width = Pack<T>::width;
  Index kept = 0;
  const auto keep = [&](const std::pair<Pack<T>, Mask<T>>& marked) {
    kept += compress(marked.first, marked.second.bits(), out + kept);
  };
  Index at = 0;
  for (; at + 4 * width <= n; at += 4 * width) {
    const auto a = mark(FullLanes<T>{at});
    const auto b = mark(FullLanes<T>{at + width});
    const auto c = mark(FullLanes<T>{at + 2 * width});
    const auto d = mark(FullLanes<T>{at + 3 * width});
    if (!any((a.second || b.second) || (c.second || d.second))) continue;
    keep(a);
    keep(b);
    keep(c);
    keep(d);
  }
  for_each_pack<T>(at, n, [&](auto lanes) { keep(mark(lanes)); });
  return kept;
}

/// The inverse of Mask::bits.
inline Mask<double> mask_of(unsigned bits) {
#ifdef EIGEN_VECTORIZE_AVX512
  return {static_cast<__mmask8>(bits)};
#else
  constexpr Index width = Pack<double>::width;
  static constexpr auto flags = [] {
    std::array<std::array<double, width>, 1U << width> table{};
    for (unsigned row = 0; row < table.size(); ++row) {
      for (Index lane = 0; lane < width; ++lane) table[row][lane] = row >> lane & 1U;
    }
    return table;
  }();
  return Pack<double>::load(flags[bits].data()) > 0;
#endif
}

/// Reads an array with each value repeated `times`, a pack at a time. The array needs a pack of
/// padding.
template <Precision T>
class Repeater {
 public:
  /// Up to here single precision tells which value a lane falls on.
  static constexpr Index kMostTimes = 1024;

  Repeater(const T* values, Index times)
      : values_(values),
        times_(times),
        whole_(Pack<T>::width / times),
        rest_(Pack<T>::width % times),
        reciprocal_(1.0 / static_cast<double>(times)) {}

  Pack<T> next() {
    const Pack<T> result = current();
    used_ += rest_;
    const bool carries = used_ >= times_;
    values_ += whole_ + carries;
    used_ -= carries ? times_ : 0;
    return result;
  }

 private:
  [[nodiscard]] Pack<T> current() const {
    using V = Pack<T>;
    [[maybe_unused]] const auto places = [&](Pack<float> lanes) {
      return ((lanes + 0.5) + static_cast<float>(used_)) * reciprocal_;
    };
#if defined(EIGEN_VECTORIZE_AVX512)
    const __m512i source = _mm512_cvttps_epi32(places(Pack<float>::counting_from(0)).raw);
    if constexpr (std::same_as<T, float>) {
      return V::of(_mm512_permutexvar_ps(source, V::load(values_).raw));
    } else {
      return V::of(_mm512_permutexvar_pd(_mm512_cvtepu32_epi64(_mm512_castsi512_si256(source)),
                                         V::load(values_).raw));
    }
#elif defined(EIGEN_VECTORIZE_AVX2)
    if constexpr (std::same_as<T, float>) {
      return V::of(_mm256_permutevar8x32_ps(V::load(values_).raw,
                                            _mm256_cvttps_epi32(places(V::counting_from(0)).raw)));
    } else {
      const __m256i source =
          _mm256_cvttps_epi32(places(Pack<float>::of(_mm256_setr_ps(0, 0, 1, 1, 2, 2, 3, 3))).raw);
      const __m256i words = _mm256_add_epi32(_mm256_add_epi32(source, source),
                                             _mm256_setr_epi32(0, 1, 0, 1, 0, 1, 0, 1));
      return V::of(_mm256_castps_pd(
          _mm256_permutevar8x32_ps(_mm256_castpd_ps(V::load(values_).raw), words)));
    }
#else
    V result = values_[0];
    for (Index k = 1; k * times_ - used_ < V::width; ++k)
      result = select(Mask<T>::first_lanes(k * times_ - used_), result, values_[k]);
    return result;
#endif
  }

  const T* values_;
  Index times_;
  Index whole_;
  Index rest_;
  Pack<float> reciprocal_;
  Index used_ = 0;
};

/// The sums of neighbouring lanes, those of `a` and then those of `b`.
template <Precision T>
Pack<T> add_pairs(Pack<T> a, Pack<T> b) {
  using V = Pack<T>;
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (std::same_as<T, float>) {
    const __m512i even =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    return V::of(_mm512_permutex2var_ps(a.raw, even, b.raw)) +
           V::of(_mm512_permutex2var_ps(a.raw, odd, b.raw));
  } else {
    const __m512i even = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
    const __m512i odd = _mm512_add_epi64(even, _mm512_set1_epi64(1));
    return V::of(_mm512_permutex2var_pd(a.raw, even, b.raw)) +
           V::of(_mm512_permutex2var_pd(a.raw, odd, b.raw));
  }
#elif defined(EIGEN_VECTORIZE_AVX2)
  constexpr int in_order = 0b11'01'10'00;
  if constexpr (std::same_as<T, float>) {
    return V::of(_mm256_castpd_ps(
        _mm256_permute4x64_pd(_mm256_castps_pd(_mm256_hadd_ps(a.raw, b.raw)), in_order)));
  } else {
    return V::of(_mm256_permute4x64_pd(_mm256_hadd_pd(a.raw, b.raw), in_order));
  }
#else
  std::array<T, 2 * V::width> lanes;
  a.store(lanes.data());
  b.store(lanes.data() + V::width);
  for (Index i = 0; i < V::width; ++i) lanes[i] = lanes[2 * i] + lanes[2 * i + 1];
  return V::load(lanes.data());
#endif
}

/// Each lane twice: those of the first half of `values`, or with `Second` of the other.
template <bool Second, Precision T>
Pack<T> doubled(Pack<T> values) {
  using V = Pack<T>;
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (std::same_as<T, float>) {
    const __m512i twice = _mm512_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7);
    return V::of(_mm512_permutexvar_ps(_mm512_add_epi32(twice, _mm512_set1_epi32(Second ? 8 : 0)),
                                       values.raw));
  } else {
    const __m512i twice = _mm512_setr_epi64(0, 0, 1, 1, 2, 2, 3, 3);
    return V::of(_mm512_permutexvar_pd(_mm512_add_epi64(twice, _mm512_set1_epi64(Second ? 4 : 0)),
                                       values.raw));
  }
#else
  std::array<T, V::width> lanes;
  values.store(lanes.data());
  return V::of(packet::ploaddup<typename V::Register>(lanes.data() + (Second ? V::width / 2 : 0)));
#endif
}

/// Lane i of the result is the sum of the lanes of `pack(first + i)`.
template <Precision T, Index Count = Pack<T>::width, class Source>
Pack<T> lane_sums(const Source& pack, Index first) {
  if constexpr (Count == 1) {
    return pack(first);
  } else {
    const Pack<T> front = lane_sums<T, Count / 2>(pack, first);
    return add_pairs(front, lane_sums<T, Count / 2>(pack, first + Count / 2));
  }
}

}  // namespace proxbase
