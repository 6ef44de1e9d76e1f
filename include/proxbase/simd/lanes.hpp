#pragma once

#include <cstdint>
#include <utility>

#include "proxbase/simd/mask.hpp"

namespace proxbase {

/// A pack's worth of bytes, as numbers.
template <Precision T>
Pack<T> load_bytes(const std::uint8_t* bytes) {
#if defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (std::same_as<T, float>) {
    return Pack<T>::of(_mm512_cvtepi32_ps(
        _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)))));
  } else {
    return Pack<T>::of(_mm512_cvtepi32_pd(_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes))));
  }
#elif defined(EIGEN_VECTORIZE_AVX2)
  if constexpr (std::same_as<T, float>) {
    return Pack<T>::of(_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes))));
  } else {
    return Pack<T>::of(_mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_loadu_si64(bytes))));
  }
#else
  std::array<T, Pack<T>::width> numbers;
  std::copy_n(bytes, numbers.size(), numbers.begin());
  return Pack<T>::load(numbers.data());
#endif
}

/// How far `load_bytes` may read past the last byte in use.
inline constexpr Index kBytePadding = 16;

/// A whole pack of an array, from position `at`.
template <Precision T>
struct FullLanes {
  Index at;

  Pack<T> load(const T* array) const { return Pack<T>::load(array + at); }
  void store(T* array, Pack<T> values) const { values.store(array + at); }
  void stream(T* array, Pack<T> values) const { values.stream(array + at); }
  [[nodiscard]] Pack<T> keep(Pack<T> values, Pack<T> /*filler*/ = 0) const { return values; }
  [[nodiscard]] Mask<T> keep(Mask<T> condition) const { return condition; }
};

/// The `size` entries that end an array and do not fill a pack. The other lanes load as zero, and
/// `keep` blanks them.
template <Precision T>
struct PartialLanes {
  Index at;
  Index size;

  Pack<T> load(const T* array) const {
#if defined(EIGEN_VECTORIZE_AVX512)
    if constexpr (std::same_as<T, float>) {
      return Pack<T>::of(_mm512_maskz_loadu_ps(mask().raw, array + at));
    } else {
      return Pack<T>::of(_mm512_maskz_loadu_pd(mask().raw, array + at));
    }
#elif defined(EIGEN_VECTORIZE_AVX)
    if constexpr (std::same_as<T, float>) {
      return Pack<T>::of(_mm256_maskload_ps(array + at, std::bit_cast<__m256i>(mask().raw)));
    } else {
      return Pack<T>::of(_mm256_maskload_pd(array + at, std::bit_cast<__m256i>(mask().raw)));
    }
#else
    std::array<T, Pack<T>::width> padded{};
    for (Index i = 0; i + 1 < Pack<T>::width; ++i) padded[i] = i < size ? array[at + i] : 0;
    return Pack<T>::load(padded.data());
#endif
  }

  void store(T* array, Pack<T> values) const {
#ifdef EIGEN_VECTORIZE_AVX512
    if constexpr (std::same_as<T, float>) {
      _mm512_mask_storeu_ps(array + at, mask().raw, values.raw);
    } else {
      _mm512_mask_storeu_pd(array + at, mask().raw, values.raw);
    }
#else
    // AVX's masked store is slower than this on AMD processors.
    std::array<T, Pack<T>::width> padded;
    values.store(padded.data());
    for (Index i = 0; i + 1 < Pack<T>::width; ++i) {
      if (i < size) array[at + i] = padded[i];
    }
#endif
  }

  void stream(T* array, Pack<T> values) const { store(array, values); }

  [[nodiscard]] Pack<T> keep(Pack<T> values, Pack<T> filler = 0) const {
    return select(mask(), values, filler);
  }
  [[nodiscard]] Mask<T> keep(Mask<T> condition) const { return condition && mask(); }

 private:
  [[nodiscard]] Mask<T> mask() const { return Mask<T>::first_lanes(size); }
};

/// Calls `body(lanes)` on each pack of the entries from `at` to `end`, so that the last few go
/// through the same formula as the rest.
template <Precision T, class Body>
void for_each_pack(Index at, Index end, Body&& body) {
  for (; at + Pack<T>::width <= end; at += Pack<T>::width) body(FullLanes<T>{at});
  if (at < end) body(PartialLanes<T>{at, end - at});
}

template <Precision T, class Body>
void for_each_pack(Index n, Body&& body) {
  for_each_pack<T>(0, n, body);
}

/// The same on a long array, after a short pack that reaches the first whole one of `array` in
/// memory. Otherwise many loads and stores of wide packs would touch two cache lines.
/// `after_head(size)` follows that short pack. `ByFours` unrolls the loop.
template <bool ByFours, Precision T, class Body, class AfterHead>
void for_each_aligned_pack(const T* array, Index n, const Body& body, const AfterHead& after_head) {
  constexpr Index width = Pack<T>::width;
  if constexpr (sizeof(Pack<T>) < 32) {
    for_each_pack<T>(n, body);
  } else {
    const auto head =
        static_cast<Index>(-reinterpret_cast<std::uintptr_t>(array) / sizeof(T) % width);
    // The head and the tail share one copy of the body.
    for (Index at = 0, size = n < 16 * width ? 0 : head;; size = n - at) {
      if (size > 0) {
        body(PartialLanes<T>{at, size});
        at += size;
        if (at == n) return;
        after_head(size);
      }
      if constexpr (ByFours) {
        for (; at + 4 * width <= n; at += 4 * width) {
          body(FullLanes<T>{at});
          body(FullLanes<T>{at + width});
          body(FullLanes<T>{at + 2 * width});
          body(FullLanes<T>{at + 3 * width});
        }
      }
      for (; at + width <= n; at += width) body(FullLanes<T>{at});
      if (at == n) return;
    }
  }
}

/// A running sum of packs. Its partial sums take turns, so that no addition waits for the last.
/// Four pay only in a loop that takes four packs at a time, where they need not change registers.
template <Precision T, std::size_t Turns = 2>
class PackSum {
  static_assert(Turns == 2 || Turns == 4);

 public:
  void add(Pack<T> terms) {
    const Pack<T> updated = first_ + terms;
    if constexpr (Turns == 4) {
      first_ = std::exchange(second_, std::exchange(third_, last_));
    } else {
      first_ = last_;
    }
    last_ = updated;
  }

  /// Takes the only pack so far, of `size` terms, as the end of a whole one. The partial sums are
  /// then those without a short first pack, rotated, and their total has the same bits.
  void move_to_end(Index size) {
    std::array<T, 2 * Pack<T>::width> lanes{};
    last_.store(lanes.data() + Pack<T>::width);
    last_ = Pack<T>::load(lanes.data() + size);
  }

  [[nodiscard]] double total() const {
    return (Turns == 4 ? (first_ + third_) + (second_ + last_) : first_ + last_).sum();
  }

 private:
  Pack<T> first_ = 0;
  Pack<T> second_ = 0;
  Pack<T> third_ = 0;
  Pack<T> last_ = 0;
};

}  // namespace proxbase
