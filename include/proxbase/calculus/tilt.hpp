#pragma once

#include "proxbase/calculus/detail/affine/affine.hpp"

namespace proxbase {

/// f(x) + ⟨c, x⟩ + d.
///
/// Its prox is that of f at x − γc, and its gradient that of f plus c. For a complex c or x, the
/// product is Re⟨c, x⟩.
template <FunctionType F>
class Tilt : public Affine<CoreOf<F>> {
 public:
  Tilt(F f, const ComplexParameter& c, double d = 0)
      : Affine<CoreOf<F>>("Tilt", f),
        f_(std::move(f)),
        c_(this->require_finite("c", c)),
        d_(this->require("d", d, kFinite)) {
    this->fold(f_, [&](const AffineForm& form) { return form.tilted(c, d); });
  }

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] const ComplexParameter& c() const { return c_; }
  [[nodiscard]] double d() const { return d_; }

  [[nodiscard]] Tilt<Restricted<F>> do_restrict(const Entries& kept) const {
    return {f_.do_restrict(kept), c_.take(kept), kept.share_of(d_)};
  }

 private:
  F f_;
  ComplexParameter c_;
  double d_;
};

}  // namespace proxbase
