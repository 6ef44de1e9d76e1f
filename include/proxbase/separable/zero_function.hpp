#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct ZeroRule {
  static constexpr bool kPiecewiseLinear = true;

  template <Real V>
  V value(V x) const {
    return zero_or_nan(x);
  }

  template <Real V>
  V prox(V x, V /*gamma*/) const {
    return x;
  }

  template <Real V>
  Interval<V> slopes(V /*x*/) const {
    return {0, 0};
  }
};

/// The zero function: the penalty of a problem that has none.
///
/// Its prox is the identity.
class ZeroFunction : public Separable<ZeroFunction, ZeroRule> {
 public:
  static constexpr bool kOmitsNothing = true;

  ZeroFunction()
      : Separable("ZeroFunction",
                  {.smooth = true,
                   .convex = true,
                   .preserves_zeros = true,
                   .sign_invariant = true,
                   .homogeneous = true},
                  {}) {}

  [[nodiscard]] static double do_lipschitz() { return 0; }
};

}  // namespace proxbase
