#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct SqrNormL2Rule {
  double lam;

  template <Real V>
  V value(V x, V center, V weight) const {
    return weigh(weight * (lam / 2), (x - center) * (x - center));
  }

  template <Real V>
  V prox(V x, V gamma, V center, V weight) const {
    const V product = gamma * (weight * lam);
    const V kept = 1 / (1 + product);
    return multiply_add(x, kept, center * select(product < 1, product * kept, 1 - kept));
  }

  template <Real V>
  V curvature(V /*x*/, V /*center*/, V weight) const {
    return weight * lam;
  }

  template <Real V>
  Interval<V> slopes(V x, V center, V weight) const {
    const V slope = (weight * lam) * (x - center);
    return {slope, slope};
  }
};

/// The ridge penalty, (lam / 2) Σ wᵢ |xᵢ − centerᵢ|².
///
/// Its prox is (x + γ lam w center) / (1 + γ lam w). lam, w ≥ 0. The center is 0 when left out, and
/// may be complex.
class SqrNormL2 : public Separable<SqrNormL2, SqrNormL2Rule, Parameter, Parameter> {
 public:
  explicit SqrNormL2(double lam = 1, const ComplexParameter& center = {},
                     const Parameter& weights = {})
      : Separable("SqrNormL2", {.smooth = true, .convex = true}, {lam}, center,
                  weights.otherwise(1)) {
    require("lam", lam, kNonnegative);
    center_ = require_finite("center", center);
    require("weights", weights, kNonnegative);
    Traits& traits = declared_traits();
    traits.nondecreasing = center.all([](double v) { return v <= 0; });
    traits.preserves_zeros = traits.sign_invariant = center.all([](double v) { return v == 0; });
    traits.of_singular_values = traits.sign_invariant && weights.is_uniform();
    if (center.is_complex()) declare_complex_data();
  }

  [[nodiscard]] double lam() const { return rule().lam; }
  [[nodiscard]] const ComplexParameter& center() const { return center_; }
  [[nodiscard]] const Parameter& weights() const { return field<1>(); }

  /// With one weight and one step, the division is done once.
  template <class T>
  PROXBASE_INLINE double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                                     bool with_value) const {
    if (center_.is_uniform() || !gamma.is_scalar() || !weights().is_uniform())
      return Separable::prox_kernel<T>(x, gamma, out, with_value);
    const auto op = [rule = rule()](auto... v) { return rule.prox(v...); };
    transform(out, op, x, gamma.rounded(), field<0>(), weights().scalar());
    return with_value ? do_value<T>(out, 0) : 0;
  }

  /// With numbers for parameters, the loop reads x alone.
  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    if (!terms().is_uniform()) return Separable::do_gradient(x, out);
    const auto op = [rule = rule()](auto... v) { return rule.slopes(v...).upper; };
    transform(out, op, x, field<0>().scalar(), weights().scalar());
  }

  [[nodiscard]] double do_lipschitz() const { return lam() * largest_magnitude(weights()); }

  void do_coordinate_lipschitz(View<double> out) const {
    for (Index i = 0; i < out.size; ++i)
      out[i] = lam() * weights().at(out.flat_index(i), out.shape());
  }

  [[nodiscard]] SqrNormL2 do_restrict(const Entries& kept) const {
    SqrNormL2 restricted = Separable::do_restrict(kept);
    restricted.center_ = restricted.field<0>();
    return restricted;
  }

  [[nodiscard]] SqrNormL2 do_on_pairs(ToPairs /*convert*/) const {
    return SqrNormL2(lam(), center_.pairs(), on_both_parts(weights()));
  }

 private:
  ComplexParameter center_;
};

}  // namespace proxbase
