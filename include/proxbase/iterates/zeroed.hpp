#pragma once

#include <cstdlib>
#include <memory>
#include <new>

#include "proxbase/simd/pack.hpp"

namespace proxbase {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
using Zeroed = std::unique_ptr<T[], Free>;

/// An array of zeros. The system supplies a large one page by page as it is written, so the parts
/// that an iterate never stores cost neither time nor memory.
template <class T>
Zeroed<T> zeroed(Index count) {
  void* const memory = std::calloc(std::max<Index>(count, 1), sizeof(T));
  if (!memory) throw std::bad_alloc();
  return Zeroed<T>(static_cast<T*>(memory));
}

}  // namespace proxbase
