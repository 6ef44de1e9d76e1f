#pragma once

#include "proxbase/core/array/staging.hpp"
#include "proxbase/images/image.hpp"
#include "proxbase/simd/math.hpp"

namespace proxbase {

/// The pixels of an image of any rank, with its channels one after the other in memory. Axes of
/// length 1 have no differences and are left out.
///
/// A line runs along the fastest axis, and a slab holds one index of the slowest.
struct Lattice {
  /// The fastest first.
  Shape extents;
  Index channels = 1;

  [[nodiscard]] int rank() const { return extents.rank(); }
  [[nodiscard]] Index pixels() const { return extents.size(); }
  [[nodiscard]] Index length() const { return rank() > 0 ? extents[0] : 1; }
  [[nodiscard]] Index slabs() const { return rank() > 1 ? extents[rank() - 1] : 1; }
  [[nodiscard]] Index lines_per_slab() const { return pixels() / length() / slabs(); }
  /// The number of differences at a pixel.
  [[nodiscard]] Index components() const { return rank() * channels; }
  bool operator==(const Lattice&) const = default;

  /// Calls `visit(axis, distance, index)` on each axis across the lines, with the number of lines
  /// between neighbours along it and the index of `line` there.
  template <class Visit>
  void for_each_cross_axis(Index line, const Visit& visit) const {
    Index distance = 1;
    for (int axis = 1; axis < rank(); ++axis) {
      visit(axis, distance, axis + 1 < rank() ? line % extents[axis] : line);
      if (axis + 1 < rank()) line /= extents[axis];
      distance *= extents[axis];
    }
  }
};

/// The forward differences of one channel along one axis, for the pixels of a line.
template <class T>
struct Component {
  const T* here;
  /// At the far border this is `here`.
  const T* next;
  /// Where the line is in a field that has a number for each difference.
  Index place;

  Pack<T> operator()(auto lanes) const { return lanes.load(next) - lanes.load(here); }
};

/// Calls `use` with each run of `size` components, as an array if the loops over it should unroll.
template <class T, class Use>
PROXBASE_INLINE void for_each_group(std::span<const Component<T>> all, std::size_t size,
                                    const Use& use) {
  for (std::size_t k = 0; k < all.size(); k += size) {
    if (size == 2) {
      use(std::array{all[k], all[k + 1]});
    } else if (size == 3) {
      use(std::array{all[k], all[k + 1], all[k + 2]});
    } else {
      use(all.subspan(k, size));
    }
  }
}

/// The sum of `term(component)` over a group.
template <class Group, class Term>
PROXBASE_INLINE auto sum_over(const Group& group, const Term& term) {
  if constexpr (requires { std::tuple_size<Group>::value; }) {
    return std::apply([&](const auto&... each) { return (term(each) + ...); }, group);
  } else {
    auto sum = term(group[0]);
    for (const auto& component : group.subspan(1)) sum += term(component);
    return sum;
  }
}

/// The Euclidean length of a group of differences.
template <class Group>
PROXBASE_INLINE auto length_of_group(const Group& group, auto lanes) {
  return sqrt(sum_over(group, [&](const auto& c) { return c(lanes) * c(lanes); }));
}

}  // namespace proxbase
