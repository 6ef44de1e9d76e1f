#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

#include "proxbase/simd/pack.hpp"

namespace proxbase {

/// A value or a shape that the function cannot take.
struct ValueError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// An argument of the wrong kind, such as a function that a wrapper cannot take.
struct TypeError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

struct IndexError : std::out_of_range {
  using std::out_of_range::out_of_range;
};

/// An oracle that the function lacks.
struct NotImplementedError : std::logic_error {
  using std::logic_error::logic_error;
};

inline std::string to_text(std::string_view text) { return std::string(text); }

template <class Number>
  requires std::is_arithmetic_v<Number>
std::string to_text(Number number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

/// Throws "who: " followed by the pieces.
template <class Error = ValueError, class... Pieces>
[[noreturn]] PROXBASE_NOINLINE void fail(std::string_view who, const Pieces&... pieces) {
  std::string message = to_text(who) + ": ";
  ((message += to_text(pieces)), ...);
  throw Error(message);
}

/// Refuses an index outside 0, ..., count − 1, where `count` is the number of `things`.
inline void check_index(std::string_view who, std::string_view argument, Index i, Index count,
                        std::string_view things) {
  if (i < 0) fail<IndexError>(who, argument, " must not be negative, got ", i);
  if (i >= count) {
    fail<IndexError>(who, argument, " must be below ", count, ", the number of ", things, ", got ",
                     i);
  }
}

}  // namespace proxbase
