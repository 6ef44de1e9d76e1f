#pragma once

#include "proxbase/separable/separable.hpp"

namespace proxbase {

struct LinearRule {
  static constexpr bool kPiecewiseLinear = true;

  template <Real V>
  V value(V x, V c) const {
    return select(c == 0, zero_or_nan(x), c * x);
  }

  template <Real V>
  V prox(V x, V gamma, V c) const {
    return x - gamma * c;
  }

  template <Real V>
  Interval<V> slopes(V /*x*/, V c) const {
    return {c, c};
  }
};

/// The affine function ⟨c, x⟩ + d.
///
/// Its prox is x − γc. The constant d belongs to the term of the first entry.
class LinearFunction : public Separable<LinearFunction, LinearRule, Parameter> {
 public:
  explicit LinearFunction(const Parameter& c, double d = 0)
      : Separable("LinearFunction", {.smooth = true, .convex = true, .homogeneous = d == 0}, {}, c),
        d_(require("d", d, kFinite)) {
    require("c", c, kFinite);
    declared_traits().nondecreasing = c.all([](double v) { return v >= 0; });
    declared_traits().sign_invariant = c.all([](double v) { return v == 0; });
    declared_traits().preserves_zeros = is_sign_invariant() && d == 0;
  }

  [[nodiscard]] const Parameter& c() const { return field<0>(); }
  [[nodiscard]] double d() const { return d_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return Separable::do_value(x, slack) + x.share_of(d_);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return Separable::prox_kernel<T>(x, gamma, out, with_value) + x.share_of(d_);
  }

  template <Oracle O, class T>
    requires(O == Oracle::Value || O == Oracle::Prox || O == Oracle::Gradient)
  PROXBASE_INLINE double on_short_vector(const T* x, Index n, double gamma, T* out) const {
    const double sum = short_sweep<O>(x, n, gamma, out);
    return sum < kInfinity && n > 0 ? sum + d_ : run_short_apart<O>(*this, x, n, gamma, out);
  }

  /// The loop of the rule knows nothing of d.
  static std::optional<FramedLoop> do_framed_loop() { return std::nullopt; }

  [[nodiscard]] double do_value_entry(double v, Index i, const Shape& shape) const {
    return Separable::do_value_entry(v, i, shape) + (i == 0 ? d_ : 0);
  }

  [[nodiscard]] static double do_lipschitz() { return 0; }

  [[nodiscard]] LinearFunction do_restrict(const Entries& kept) const {
    return LinearFunction(c().take(kept), kept.share_of(d_));
  }

 private:
  double d_;
};

}  // namespace proxbase
