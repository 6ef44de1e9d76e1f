#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "proxbase/core/array/tiles.hpp"

namespace proxbase {

/// An array as its owner holds it: any strides, counted in entries.
template <class T>
struct Strided {
  using Scalar = std::remove_const_t<T>;

  T* data = nullptr;
  Shape shape;
  std::array<Index, kMaxRank> strides{};

  static Strided contiguous(T* data, const Layout& layout) {
    Strided array{data, layout.shape};
    Index stride = 1;
    for (int level = 0; level < layout.shape.rank(); ++level) {
      array.strides[layout.axis_at(level)] = stride;
      stride *= layout.shape[layout.axis_at(level)];
    }
    return array;
  }

  // NOLINTNEXTLINE(google-explicit-constructor): as T* converts to const T*
  operator Strided<const T>() const { return {data, shape, strides}; }

  [[nodiscard]] bool is_contiguous(Order order) const {
    Index expected = 1;
    for (int level = 0; level < shape.rank(); ++level) {
      const int axis = order == Order::F ? level : shape.rank() - 1 - level;
      if (shape[axis] != 1 && strides[axis] != expected) return shape.size() == 0;
      expected *= shape[axis];
    }
    return true;
  }

  /// The order in which the array is contiguous, if there is one.
  [[nodiscard]] std::optional<Order> order() const {
    if (is_contiguous(Order::C)) return Order::C;
    if (is_contiguous(Order::F)) return Order::F;
    return std::nullopt;
  }

  /// The same values, repeated along the axes that `target` adds or stretches.
  [[nodiscard]] Strided broadcast_to(const Shape& target) const {
    Strided array{data, target};
    const int added = target.rank() - shape.rank();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      array.strides[added + axis] = shape[axis] == 1 ? 0 : strides[axis];
    }
    return array;
  }

  /// The entry with a flat index.
  T& operator[](Index flat) const {
    Index offset = 0;
    for (int axis = shape.rank() - 1; axis > 0; --axis) {
      offset += flat % shape[axis] * strides[axis];
      flat /= shape[axis];
    }
    return data[offset + flat * strides[0]];
  }

  /// The addresses of the first byte and of the one past the last.
  [[nodiscard]] std::pair<std::intptr_t, std::intptr_t> extent() const {
    constexpr auto item = static_cast<Index>(sizeof(T));
    auto low = reinterpret_cast<std::intptr_t>(data);
    auto high = low + item;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      (strides[axis] < 0 ? low : high) += (shape[axis] - 1) * strides[axis] * item;
    }
    return {low, high};
  }
};

template <class A, class B>
bool may_overlap(const Strided<A>& a, const Strided<B>& b) {
  const auto [a_low, a_high] = a.extent();
  const auto [b_low, b_high] = b.extent();
  return a_low < b_high && b_low < a_high;
}

/// Copies the entries that `to` stands for out of an array of the same shape, which is apart.
template <class From, class To>
PROXBASE_NOINLINE void gather(const Strided<From>& from, const View<To>& to) {
  if (to.indices != nullptr) {
    for (Index i = 0; i < to.size; ++i) to[i] = static_cast<To>(from[to.indices[i]]);
    return;
  }
  detail::for_each_tile(from.strides, to, [&](Index i, Index offset, const detail::Tile& tile) {
    detail::gather_tile(tile, from.data + offset, to.data + i);
  });
}

/// Copies the entries of `from` to their places in such an array.
template <class From, class To>
PROXBASE_NOINLINE void scatter(const Input<From>& from, const Strided<To>& to) {
  if (from.indices != nullptr) {
    for (Index i = 0; i < from.size; ++i) to[from.indices[i]] = static_cast<To>(from[i]);
    return;
  }
  detail::for_each_tile(to.strides, from, [&](Index i, Index offset, const detail::Tile& tile) {
    detail::scatter_tile(tile, from.data + i, to.data + offset);
  });
}

template <class X>
concept EigenExpression = requires(const X& x) { x.derived().eval().innerStride(); };

template <class X>
concept EigenStorage = EigenExpression<X> && (X::Flags & Eigen::DirectAccessBit) != 0;

template <class X>
concept EigenColumn = X::ColsAtCompileTime == 1;

/// Sees an Eigen vector, matrix, map or block, or a contiguous range, as a Strided.
template <class X>
auto strided(X&& x) {
  using Plain = std::remove_cvref_t<X>;
  if constexpr (EigenStorage<Plain>) {
    using Array = Strided<std::remove_pointer_t<decltype(x.data())>>;
    if constexpr (Plain::IsVectorAtCompileTime) {
      return Array{x.data(), {x.size()}, {x.innerStride()}};
    } else {
      return Array{x.data(), {x.rows(), x.cols()}, {x.rowStride(), x.colStride()}};
    }
  } else if constexpr (std::ranges::contiguous_range<Plain>) {
    return Strided<std::remove_pointer_t<decltype(std::data(x))>>{
        std::data(x), {std::ssize(x)}, {1}};
  } else {
    return Plain(x);
  }
}

/// `x` itself if it has storage, or else the value of the expression.
template <class X>
decltype(auto) stored(const X& x) {
  if constexpr (EigenExpression<X> && !EigenStorage<X>) {
    return x.eval();
  } else {
    return x;
  }
}

/// Anything that `strided(stored(x))` accepts.
template <class X>
concept Array =
    EigenExpression<X> || std::ranges::contiguous_range<X> || requires(X x) { x.strides; };

template <Array X>
using ScalarIn = typename decltype(strided(stored(std::declval<const X&>())))::Scalar;

/// A new array for a result of the shape of `x`.
template <Array X>
auto array_like(const X& x) {
  if constexpr (EigenExpression<X>) {
    typename X::PlainObject result;
    result.resize(x.rows(), x.cols());
    return result;
  } else {
    return std::vector<std::ranges::range_value_t<X>>(std::size(x));
  }
}

}  // namespace proxbase
