#pragma once

#include <span>

#include "proxbase/core/array/workspace.hpp"

namespace proxbase::linalg {

/// A borrowed column-major matrix. Memory in C order is the view of the transpose.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  /// The leading dimension: the distance from one column to the next.
  Index stride = rows;

  // NOLINTNEXTLINE(google-explicit-constructor): as T* converts to const T*
  operator MatrixView<const T>() const { return {data, rows, cols, stride}; }

  T& operator()(Index i, Index j) const { return data[i + j * stride]; }
  [[nodiscard]] T* column(Index j) const { return data + j * stride; }

  [[nodiscard]] MatrixView block(Index i, Index j, Index height, Index width) const {
    return {data + i + j * stride, height, width, stride};
  }
  [[nodiscard]] MatrixView columns(Index first, Index count) const {
    return block(0, first, rows, count);
  }

  [[nodiscard]] auto map() const {
    using Plain = Eigen::MatrixX<std::remove_const_t<T>>;
    using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
    return Eigen::Map<Mapped, 0, Eigen::OuterStride<>>(data, rows, cols, stride);
  }
};

/// A matrix that is only read. Its precision is deduced from the other arguments.
template <class T>
using MatrixInput = MatrixView<const std::type_identity_t<T>>;

/// A matrix or its transpose.
template <class T>
struct Operand {
  MatrixView<const T> stored;
  bool is_transposed = false;

  template <class U>
  // NOLINTNEXTLINE(google-explicit-constructor): a matrix stands for itself
  Operand(const MatrixView<U>& stored, bool is_transposed = false)
      : stored(stored), is_transposed(is_transposed) {}

  [[nodiscard]] Index rows() const { return is_transposed ? stored.cols : stored.rows; }
  [[nodiscard]] Index cols() const { return is_transposed ? stored.rows : stored.cols; }
  const T& operator()(Index i, Index j) const {
    return is_transposed ? stored(j, i) : stored(i, j);
  }
};

template <class T>
using OperandInput = Operand<std::type_identity_t<T>>;

template <class T>
Operand<std::remove_const_t<T>> transposed(const MatrixView<T>& a) {
  return {a, true};
}

template <class T>
Operand<T> transposed(const Operand<T>& a) {
  return {a.stored, !a.is_transposed};
}

/// Carves the arrays of one computation out of one workspace. Pages that are never touched cost no
/// memory, so a decomposition reserves at once all that any input of its size could need.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&&) noexcept = default;
  Arena& operator=(Arena&&) noexcept = default;
  ~Arena() = default;

  /// Calls `assign` twice: first to add up the sizes that it asks for, then to hand out the arrays.
  template <class Assign>
  void lay_out(const Assign& assign) {
    base_ = nullptr;
    used_ = 0;
    assign();
    base_ = memory_.take<std::byte>(used_);
    used_ = 0;
    assign();
  }

  template <class T>
  T* array(Index count) {
    T* const start = base_ ? reinterpret_cast<T*>(base_ + used_) : nullptr;
    used_ += whole_lines<T>(count) * Index{sizeof(T)};
    return start;
  }

  /// The columns are aligned, and padded to an odd number of cache lines to avoid cache conflicts.
  template <class T>
  MatrixView<T> matrix(Index rows, Index cols) {
    const Index lines = whole_lines<T>(rows) / kPerLine<T>;
    const Index stride = (lines % 2 == 0 ? lines + 1 : lines) * kPerLine<T>;
    return {array<T>(stride * cols), rows, cols, stride};
  }

 private:
  template <class T>
  static constexpr Index kPerLine = kCacheLine / sizeof(T);

  template <class T>
  static Index whole_lines(Index count) {
    return (count + kPerLine<T> - 1) / kPerLine<T> * kPerLine<T>;
  }

  Workspace memory_;
  std::byte* base_ = nullptr;
  Index used_ = 0;
};

}  // namespace proxbase::linalg
