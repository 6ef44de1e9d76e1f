#pragma once

#include "proxbase/simd/math.hpp"

namespace proxbase {

/// Soft thresholding: x moved towards zero by `threshold`, and exactly zero if it was nearer.
template <Real V>
V shrink(V x, Like<V> threshold) {
  return x - clamp(x, -threshold, threshold);
}

/// Zero where `dropped`, and elsewhere `magnitude` with the sign of x.
template <Real V, class Condition>
V thresholded(V x, Condition dropped, Like<V> magnitude) {
  return select(dropped, 0, with_sign_of(x, magnitude));
}

/// level · amount, where a zero level frees even an infinite amount.
template <Real V>
V weigh(V level, Like<V> amount) {
  return level * min(amount, select(level == 0, 0, V(kInfinity)));
}

}  // namespace proxbase
