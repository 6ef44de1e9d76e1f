#pragma once

// The loops that copy between an array of any strides and entries that lie side by side.

#include "proxbase/core/array/view.hpp"
#include "proxbase/core/parallel/function_ref.hpp"

namespace proxbase::detail {

/// Lines of evenly spaced entries in an array, which are themselves evenly spaced.
struct Tile {
  Index length;
  Index stride;
  Index lines;
  Index line_stride;

  /// Calls `copy(i, offset)` on the i-th entry, which is at that offset in the array.
  template <class Copy>
  void for_each_entry(const Copy& copy) const {
    constexpr Index kTogether = 4;
    Index line = 0;
    if (stride == 1 && length >= kTogether) {
      for (; line < lines; ++line) {
        // Stretches of a fixed length, of which the last overlaps, need no loop for a remainder.
        for (Index next = 0; next < length; next += kTogether) {
          const Index at = std::min(next, length - kTogether);
          PROXBASE_UNROLL
          for (Index j = at; j < at + kTogether; ++j)
            copy(line * length + j, line * line_stride + j);
        }
      }
    } else if (length < 4 * kTogether ||
               (stride != 0 && std::abs(line_stride) < std::abs(stride))) {
      // Short lines would spend their time starting loops, and crossing ones share cache lines.
      for (; line + kTogether <= lines; line += kTogether) {
        for (Index j = 0; j < length; ++j) {
          PROXBASE_UNROLL
          for (Index k = line; k < line + kTogether; ++k)
            copy(k * length + j, k * line_stride + j * stride);
        }
      }
    }
    for (; line < lines; ++line) {
      const auto along = [&](auto step) {
        for (Index j = 0; j < length; ++j) copy(line * length + j, line * line_stride + j * step);
      };
      // The compiler vectorizes the loops whose step it knows.
      stride == 0    ? along(std::integral_constant<Index, 0>())
      : stride == -1 ? along(std::integral_constant<Index, -1>())
      : stride == 2  ? along(std::integral_constant<Index, 2>())
                     : along(stride);
    }
  }
};

/// Cuts a run of entries into as few tiles as it can, and calls `visit(i, offset, tile)` on each:
/// it starts with the i-th of the entries, at that offset in an array with these strides.
PROXBASE_NOINLINE inline void for_each_tile(const std::array<Index, kMaxRank>& strides,
                                            const Entries& run,
                                            FunctionRef<void(Index, Index, const Tile&)> visit) {
  struct Axis {
    Index extent;
    Index stride;
  };
  // From the fastest on. An axis that continues the one before it is joined to it.
  std::array<Axis, kMaxRank + 1> axes;
  int rank = 0;
  for (int level = 0; level < run.shape().rank(); ++level) {
    const Axis axis{run.shape()[run.layout->axis_at(level)], strides[run.layout->axis_at(level)]};
    if (axis.extent == 1) continue;
    if (rank > 0 && axis.stride == axes[rank - 1].extent * axes[rank - 1].stride) {
      axes[rank - 1].extent *= axis.extent;
    } else {
      axes[rank++] = axis;
    }
  }
  while (rank < 2) axes[rank++] = {1, 0};

  const auto [length, stride] = axes[0];
  for (Index i = 0; i < run.size;) {
    const Index place = (run.first + i) % length;
    const Index line = (run.first + i) / length;
    Index offset = place * stride;
    for (Index level = 1, rest = line; level < rank; rest /= axes[level++].extent)
      offset += rest % axes[level].extent * axes[level].stride;
    const Index left = run.size - i;
    const Index lines =
        place > 0 ? 1 : std::clamp<Index>(left / length, 1, axes[1].extent - line % axes[1].extent);
    const Tile tile{std::min(length - place, left), stride, lines, axes[1].stride};
    visit(i, offset, tile);
    i += tile.length * lines;
  }
}

template <class From, class To>
PROXBASE_KERNEL void gather_tile(Tile tile, const From* __restrict array, To* __restrict out) {
  const Index size = tile.length * tile.lines;
  if (tile.line_stride == 0) tile.lines = 1;
  tile.for_each_entry([=](Index i, Index offset) { out[i] = static_cast<To>(array[offset]); });
  // Lines that are all the same are copied from those already written.
  for (Index done = tile.length * tile.lines; done < size; done *= 2)
    std::copy_n(out, std::min(done, size - done), out + done);
}

template <class From, class To>
PROXBASE_KERNEL void scatter_tile(Tile tile, const From* __restrict in, To* __restrict array) {
  tile.for_each_entry([=](Index i, Index offset) { array[offset] = static_cast<To>(in[i]); });
}

}  // namespace proxbase::detail
