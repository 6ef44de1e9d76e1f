#pragma once

#include <memory>
#include <tuple>

#include "proxbase/core/function/oracle.hpp"

namespace proxbase {

/// Arithmetic to do on each entry before and after a scalar function h.
///
///     prox      x ↦ prox of h at (slope · (x − after) + before), plus `after`
///     value     x ↦ h(t) + linear · t + quadratic · t², at t = x − after
struct Frame {
  /// A number, plus a multiple of the entry of `varying`.
  struct Offset {
    double constant = 0;
    double rate = 0;
  };

  double slope = 1;
  double step = 1;
  Offset before = {};
  Offset after = {};
  /// The array in the offsets. It must be null when the value is wanted.
  const Parameter* varying = nullptr;

  double linear = 0;
  double quadratic = 0;
  double slack = 0;
};

/// The loop of a separable function, lent to a caller who has a Frame to put around it. One pass
/// over the array then does the work of both. It has no state, so copies and threads share it.
struct FramedLoop {
  template <class T>
  using Run = double (*)(const void* terms, Oracle, const Frame&, const View<const T>& x, T* out);

  /// A value that is not finite may be wrong, and must be computed again the long way.
  template <class T>
  double operator()(Oracle oracle, const Frame& frame, const View<const T>& x, T* out) const {
    return std::get<Run<T>>(runs)(terms.get(), oracle, frame, x, out);
  }

  std::shared_ptr<const void> terms;
  std::tuple<Run<float>, Run<double>> runs;
  /// If not, it runs the prox alone.
  bool has_value;
};

}  // namespace proxbase
