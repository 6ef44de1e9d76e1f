#pragma once

// Between fibers that run across the rows of an array and the same fibers side by side.

#include "proxbase/simd/pack.hpp"

namespace proxbase {

/// `count` neighbouring fibers of `length` entries, which are `stride` apart in their array.
struct Interleaved {
  Index count;
  Index length;
  Index stride;

  template <class T>
  PROXBASE_KERNEL void gather(const T* __restrict array, T* __restrict fibers) const {
    for_each_entry([=](Index in_array, Index in_fibers) { fibers[in_fibers] = array[in_array]; });
  }

  template <class T>
  PROXBASE_KERNEL void scatter(const T* __restrict fibers, T* __restrict array) const {
    for_each_entry([=](Index in_array, Index in_fibers) { array[in_array] = fibers[in_fibers]; });
  }

 private:
  template <class Copy>
  void for_each_entry(Copy copy) const {
    const auto [count, length, stride] = *this;
    // With the length a constant, the compiler transposes in registers.
    const auto of_length = [=]<Index... I>(std::integer_sequence<Index, I...>) {
      for (Index j = 0; j < count; ++j) (copy(I * stride + j, j * Index{sizeof...(I)} + I), ...);
    };
    if (length == 2) return of_length(std::make_integer_sequence<Index, 2>());
    if (length == 3) return of_length(std::make_integer_sequence<Index, 3>());
    if (length == 4) return of_length(std::make_integer_sequence<Index, 4>());
    // A long fiber comes alone, and an inner loop of one turn would cost more than the copy.
    if (count == 1) {
      for (Index i = 0; i < length; ++i) copy(i * stride, i);
      return;
    }
    for (Index i = 0; i < length; ++i) {
      for (Index j = 0; j < count; ++j) copy(i * stride + j, j * length + i);
    }
  }
};

}  // namespace proxbase
