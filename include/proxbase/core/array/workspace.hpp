#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "proxbase/simd/pack.hpp"

namespace proxbase {

/// Entrywise work goes this many entries at a time, which stay in the first-level cache.
inline constexpr Index kBlock = 1024;

inline constexpr std::size_t kCacheLine = 64;

/// State that a call may change and that a copy of the function does not inherit: a warm start, a
/// cache. Copying never reads it, so a function may be copied while another thread is inside it.
template <class State>
class Cold {
 public:
  Cold() = default;
  Cold(const Cold& /*other*/) {}
  Cold(Cold&&) noexcept = default;
  Cold& operator=(Cold other) noexcept {
    state_ = std::move(other.state_);
    return *this;
  }
  ~Cold() = default;

  State& operator*() const { return state_; }
  State* operator->() const { return &state_; }

 private:
  mutable State state_{};
};

/// Scratch memory of any type, which grows to the largest size asked for and is then reused.
class Workspace {
 public:
  /// Room for `count` values, and for two packs on either side that a kernel may spill into. The
  /// contents survive only while the workspace does not grow.
  template <class T>
  T* take(Index count) const {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T) + 2 * kMargin;
    if (!memory_->bytes || bytes > memory_->capacity) grow(bytes);
    return reinterpret_cast<T*>(memory_->bytes.get() + kMargin);
  }

 private:
  static constexpr std::size_t kMargin = 2 * kCacheLine;

  struct Release {
    void operator()(std::byte* bytes) const {
      operator delete(bytes, std::align_val_t{kCacheLine});
    }
  };
  struct Memory {
    std::unique_ptr<std::byte, Release> bytes;
    std::size_t capacity;
  };

  PROXBASE_NOINLINE void grow(std::size_t bytes) const {
    memory_->bytes.reset();
    memory_->bytes.reset(
        static_cast<std::byte*>(operator new(bytes, std::align_val_t{kCacheLine})));
    memory_->capacity = bytes;
  }

  Cold<Memory> memory_;
};

/// A block of values on the stack, and a pack more, left uninitialized.
template <class T>
struct BlockBuffer {
  // NOLINTNEXTLINE(modernize-use-equals-default): that would let BlockBuffer() zero it
  BlockBuffer() {}
  T* data() { return values.data(); }

  alignas(kCacheLine) std::array<T, kBlock + kCacheLine / sizeof(T)> values;
};

/// Scratch for one call: on the stack for a block, which may be one of many on different threads,
/// and in the workspace for a whole array.
template <class T>
class Temporary {
 public:
  Temporary(const Workspace& workspace, Index count)
      : data_(count <= kBlock ? block_.data() : workspace.take<T>(count)) {}
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() = default;

  [[nodiscard]] T* data() const { return data_; }

 private:
  BlockBuffer<T> block_;
  T* data_;
};

}  // namespace proxbase
