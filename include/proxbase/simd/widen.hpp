#pragma once

// The loads of the products with a matrix.

#include "proxbase/simd/lanes.hpp"

namespace proxbase {

/// The values of an array that `lanes` covers, in the precision of the lanes.
template <template <Precision> class Lanes, Precision T>
Pack<T> load_widened(Lanes<T> lanes, const T* array) {
  return lanes.load(array);
}

inline Pack<double> load_widened(FullLanes<double> lanes, const float* array) {
  const float* const from = array + lanes.at;
#if defined(EIGEN_VECTORIZE_AVX512)
  return Pack<double>::of(_mm512_cvtps_pd(_mm256_loadu_ps(from)));
#elif defined(EIGEN_VECTORIZE_AVX)
  return Pack<double>::of(_mm256_cvtps_pd(_mm_loadu_ps(from)));
#elif defined(EIGEN_VECTORIZE_SSE2)
  const __m128i pair = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
  return Pack<double>::of(_mm_cvtps_pd(_mm_castsi128_ps(pair)));
#else
  std::array<double, Pack<double>::width> wide;
  std::copy_n(from, wide.size(), wide.data());
  return Pack<double>::load(wide.data());
#endif
}

inline Pack<double> load_widened(PartialLanes<double> lanes, const float* array) {
  std::array<float, Pack<float>::width> padded;
  PartialLanes<float>{lanes.at, lanes.size}.load(array).store(padded.data());
  return load_widened(FullLanes<double>{0}, padded.data());
}

/// The values at a pack's worth of indices.
template <std::integral I>
Pack<double> load_at(const double* array, const I* indices) {
  return [&]<std::size_t... L>(std::index_sequence<L...>) {
    const std::array values{array[indices[L]]...};
    return Pack<double>::load(values.data());
  }(std::make_index_sequence<Pack<double>::width>());
}

inline void narrow_down(Index count, const double* __restrict from, float* __restrict to) {
  for (Index i = 0; i < count; ++i) to[i] = static_cast<float>(from[i]);
}

/// Asks for the cache line at an address, which need not be valid, ahead of its use.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address, 0, 2);
#endif
}

}  // namespace proxbase
