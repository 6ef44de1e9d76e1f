#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "proxbase/core/errors.hpp"

namespace proxbase {

/// The length of the vector that stands for any array, where no parameter fixes a shape.
inline constexpr Index kAnyLength = std::numeric_limits<Index>::max();

inline constexpr int kMaxRank = 16;

/// The extents of an array. A scalar has rank 0 and size 1.
class Shape {
 public:
  Shape() = default;
  constexpr Shape(std::initializer_list<Index> extents) {
    for (const Index extent : extents) push_back(extent);
  }

  constexpr void push_back(Index extent) {
    if (rank_ == kMaxRank) fail("proxbase", "an array may have at most ", kMaxRank, " axes");
    extents_[rank_++] = extent;
    size_ *= extent;
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] Index size() const { return size_; }
  Index operator[](int axis) const { return extents_[axis]; }
  [[nodiscard]] const Index* begin() const { return extents_.data(); }
  [[nodiscard]] const Index* end() const { return extents_.data() + rank_; }

  /// The extent that meets `axis` of a shape of rank `rank` when the two are broadcast.
  [[nodiscard]] Index aligned(int axis, int rank) const {
    const int own = axis - (rank - rank_);
    return own < 0 ? 1 : extents_[own];
  }

  /// Whether an array of this shape broadcasts to `target` without enlarging it.
  [[nodiscard]] bool broadcasts_to(const Shape& target) const {
    if (rank_ > target.rank_) return false;
    for (int axis = 0; axis < rank_; ++axis) {
      if (extents_[axis] != 1 && extents_[axis] != target.aligned(axis, rank_)) return false;
    }
    return true;
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (int axis = 0; axis < a.rank_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  std::array<Index, kMaxRank> extents_{};
  Index size_ = 1;
  int rank_ = 0;
};

/// The smallest shape that both broadcast to, if there is one.
inline std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  const int rank = std::max(a.rank(), b.rank());
  Shape both;
  for (int axis = 0; axis < rank; ++axis) {
    both.push_back(a.aligned(axis, rank) == 1 ? b.aligned(axis, rank) : a.aligned(axis, rank));
  }
  return b.broadcasts_to(both) ? std::optional(both) : std::nullopt;
}

inline std::string to_text(const Shape& shape) {
  std::string text = "(";
  for (int axis = 0; axis < shape.rank(); ++axis) text += (axis ? ", " : "") + to_text(shape[axis]);
  return text + (shape.rank() == 1 ? ",)" : ")");
}

/// C: the last axis is contiguous in memory. F: the first is.
enum class Order : std::uint8_t { C, F };

/// The addresses of an argument and of its result.
struct ArrayPair {
  const void* x;
  void* out;
};

/// How a contiguous array lies in memory. Flat indices count in C order whatever the layout.
struct Layout {
  Shape shape;
  /// Always C when the two orders agree.
  Order order = Order::C;
  /// For a tuple of arrays, their layouts; the tuple is then their concatenation, a vector.
  std::span<const Layout> parts = {};
  /// The array is a symmetric iterate. Its stored entries are listed as those with r ≥ c, followed
  /// by the mirror images of those off the diagonal, in the same order.
  bool symmetric = false;
  /// For a tuple that has not been joined, where each array of x and of the result lies.
  const ArrayPair* arrays = nullptr;

  /// The axis that is `level`-th fastest in memory.
  [[nodiscard]] int axis_at(int level) const {
    return order == Order::F ? level : shape.rank() - 1 - level;
  }

  /// The flat index of the entry at a position in memory.
  [[nodiscard]] Index flat_index(Index position) const {
    if (order == Order::C) return position;
    Index flat = 0;
    for (const Index extent : shape) {
      flat = flat * extent + position % extent;
      position /= extent;
    }
    return flat;
  }

  /// The position in memory of the entry with a flat index.
  [[nodiscard]] Index position(Index flat) const {
    if (order == Order::C) return flat;
    Index position = 0;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      position = position * shape[axis] + flat % shape[axis];
      flat /= shape[axis];
    }
    return position;
  }
};

/// The longest vector on which the way to a kernel may cost more than the kernel.
inline constexpr Index kShortVector = 32;

/// The layouts of such vectors, by length, since even filling one in would show.
inline constexpr auto kShortLayouts = [] {
  std::array<Layout, kShortVector + 1> layouts;
  for (Index n = 0; n <= kShortVector; ++n) layouts[n].shape = {n};
  return layouts;
}();

}  // namespace proxbase
