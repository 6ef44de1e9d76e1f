#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct NormL0Rule {
  static constexpr bool kPiecewiseLinear = true;

  double lam;

  template <Real V>
  V value(V x) const {
    return select(abs(x) > 0, lam, abs(x));
  }

  template <Real V>
  V prox(V x, V gamma) const {
    return select(abs(x) <= sqrt(gamma * (2 * lam)), 0, x);
  }

  template <Real V>
  Interval<V> slopes(V x) const {
    return even_slopes(x, select(x == 0, V(lam > 0 ? kInfinity : 0), 0));
  }
};

/// The ℓ0 penalty, lam times the number of nonzero entries.
///
/// Its prox is hard thresholding: it keeps the entries above √(2γ lam) in magnitude. lam ≥ 0.
class NormL0 : public Separable<NormL0, NormL0Rule> {
 public:
  static constexpr bool kOmitsNothing = true;

  explicit NormL0(double lam = 1)
      : Separable("NormL0", {.preserves_zeros = true, .sign_invariant = true}, {lam}) {
    require("lam", lam, kNonnegative);
  }

  [[nodiscard]] double lam() const { return rule().lam; }

  /// It jumps at zero, so the rounding that a wrapper leaves there must not count.
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return slack > 0 ? terms().penalty_value(x, slack) : Separable::do_value(x, slack);
  }
};

}  // namespace proxbase
