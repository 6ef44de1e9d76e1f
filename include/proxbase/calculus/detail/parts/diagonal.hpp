#pragma once

#include "proxbase/core/any_function.hpp"

namespace proxbase {

/// What a FiberSum applies to the fibers on the diagonal: by default f, like any other.
struct Diagonal {
  Diagonal() = default;
  // NOLINTBEGIN(google-explicit-constructor): callers pass a function, or std::nullopt for none
  Diagonal(std::nullopt_t /*none*/) : is_apart(true) {}
  template <FunctionType G>
  Diagonal(const G& g) : is_apart(true), f(g) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_apart = false;
  std::optional<AnyFunction> f;
};

}  // namespace proxbase
