#pragma once

// The vectors of a product with a matrix are doubles in C order, whatever the arrays hold. Reading
// the matrix dominates the time, so this costs little and float32 results keep their digits.

#include "proxbase/core/array/staging.hpp"

namespace proxbase {

/// The values of x as doubles, in C order if x is a whole array. They are copied only if needed.
template <class T>
const double* in_double(const View<const T>& x, const Workspace& workspace) {
  const bool as_stored = x.indices != nullptr || x.layout->order == Order::C;
  if constexpr (std::same_as<T, double>) {
    if (as_stored) return x.data;
  }
  auto* const wide = workspace.take<double>(x.size);
  if (as_stored) {
    std::copy_n(x.data, x.size, wide);
  } else {
    const Layout by_rows{x.shape()};
    gather(Strided<const T>::contiguous(x.data, *x.layout), View<double>(wide, by_rows));
  }
  return wide;
}

/// Doubles in C order, or the stored entries of an iterate.
struct Widened : View<const double> {
  /// Whether they were floats, so that a float matrix may multiply them in single precision.
  bool single = false;
};

template <class T>
Widened widen(const View<const T>& x, const Workspace& workspace) {
  return {{in_double(x, workspace), x}, std::same_as<T, float>};
}

/// Writes doubles in C order to `out`, in its own precision and order.
template <class T>
void from_double(const double* values, const View<T>& out) {
  if (out.indices != nullptr || out.layout->order == Order::C) {
    std::copy_n(values, out.size, out.data);
  } else {
    gather(Strided<const double>::contiguous(values, {out.shape()}), out);
  }
}

/// Lets `compute` write doubles in C order to the workspace, and then copies them to `out`. So
/// `out` may be one of the inputs.
template <class T, class Compute>
void write_from_double(const View<T>& out, const Workspace& workspace, const Compute& compute) {
  auto* const values = workspace.take<double>(out.size);
  compute(values);
  from_double(values, out);
}

/// A workspace of `count` zeros.
inline double* zeros(const Workspace& workspace, Index count) {
  auto* const values = workspace.take<double>(count);
  std::fill_n(values, count, 0);
  return values;
}

}  // namespace proxbase
