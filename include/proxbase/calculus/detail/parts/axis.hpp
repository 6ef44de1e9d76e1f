#pragma once

#include "proxbase/core/array/shape.hpp"

namespace proxbase {

/// An array as `outer` × `length` × `inner` entries in memory, around one of its axes.
struct AlongAxis {
  /// A negative axis counts from the end.
  AlongAxis(std::string_view who, const Layout& x, Index given)
      : axis(static_cast<int>(given < 0 ? given + x.shape.rank() : given)) {
    if (given < -x.shape.rank() || given >= x.shape.rank())
      fail(who, "axis ", given, " is out of range for x of shape ", x.shape);
    length = x.shape[axis];
    int long_axes = 0;
    for (int other = 0; other < x.shape.rank(); ++other) {
      if (other == axis) continue;
      across.shape.push_back(x.shape[other]);
      long_axes += x.shape[other] > 1;
      ((other > axis) == (x.order == Order::C) ? inner : outer) *= x.shape[other];
    }
    if (long_axes > 1) across.order = x.order;
  }

  /// The position of the first entry of a fiber, with the fibers counted in the order of memory.
  [[nodiscard]] Index start(Index fiber) const {
    return fiber / inner * length * inner + fiber % inner;
  }

  int axis;
  Index length = 0;
  Index outer = 1;
  Index inner = 1;
  /// The layout of the other axes.
  Layout across;
};

}  // namespace proxbase
