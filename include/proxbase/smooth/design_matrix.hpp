#pragma once

#include <optional>

#include "proxbase/core/array/made_once.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase {

/// A matrix that is borrowed until something is computed from it and kept. From then on it is a
/// copy, in every copy of the function, so that all the oracles go on describing one function.
class DesignMatrix {
 public:
  explicit DesignMatrix(LinearOperator borrowed) : borrowed_(std::move(borrowed)) {}

  /// The operator for a kernel to multiply with, which has this function's workspaces.
  const LinearOperator& operator*() const {
    if (!*working_ && kept_.peek()) *working_ = *kept_.peek();
    return *working_ ? **working_ : borrowed_;
  }
  const LinearOperator* operator->() const { return &**this; }

  /// The same matrix for anybody else.
  [[nodiscard]] LinearOperator current() const { return kept_.peek() ? *kept_.peek() : borrowed_; }

  void stop_borrowing(std::string_view who) const {
    kept_.get([&] {
      LinearOperator copy = borrowed_.copy();
      copy.validate(who, "X");
      return copy;
    });
  }

 private:
  LinearOperator borrowed_;
  MadeOnce<LinearOperator> kept_;
  Cold<std::optional<LinearOperator>> working_;
};

}  // namespace proxbase
