#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct SqrNormL2Rule {
  double lam;

  template <Real V>
  V value(V x, V center) const {
    return weigh(V(lam / 2), (x - center) * (x - center));
  }

  template <Real V>
  V prox(V x, V gamma, V center) const {
    const V kept = 1 / (1 + gamma * lam);
    return multiply_add(x, kept, center * (1 / (1 + 1 / (gamma * lam))));
  }

  template <Real V>
  V curvature(V /*x*/, V /*center*/) const {
    return lam;
  }

  template <Real V>
  Interval<V> slopes(V x, V center) const {
    return {lam * (x - center), lam * (x - center)};
  }
};

/// The ridge penalty, (lam / 2) ‖x − center‖².
///
/// Its prox is (x + γ lam center) / (1 + γ lam). lam ≥ 0; the center is 0 when left out.
class SqrNormL2 : public Separable<SqrNormL2, SqrNormL2Rule, Parameter> {
 public:
  explicit SqrNormL2(double lam = 1, const Parameter& center = {})
      : Separable("SqrNormL2", {.smooth = true, .convex = true}, {lam}, center) {
    require("lam", lam, kNonnegative);
    require("center", center, kFinite);
    declared_traits().nondecreasing = center.all([](double v) { return v <= 0; });
    declared_traits().of_singular_values = declared_traits().preserves_zeros =
        declared_traits().sign_invariant = center.all([](double v) { return v == 0; });
  }

  [[nodiscard]] double lam() const { return rule().lam; }
  [[nodiscard]] const Parameter& center() const { return field<0>(); }

  [[nodiscard]] double do_lipschitz() const { return lam(); }
};

}  // namespace proxbase
