#pragma once

#include "proxbase/calculus/detail/affine/affine.hpp"

namespace proxbase {

/// f(x) + (rho / 2) ‖x − center‖².
///
/// Its prox is that of f at (x + γ rho center) / (1 + γ rho), with the step γ / (1 + γ rho).
/// rho ≥ 0; the center is 0 when left out, and may be complex.
template <FunctionType F>
class Regularize : public Affine<CoreOf<F>> {
 public:
  Regularize(F f, double rho, const ComplexParameter& center = {})
      : Affine<CoreOf<F>>("Regularize", f),
        f_(std::move(f)),
        rho_(this->require("rho", rho, kNonnegative)),
        center_(this->require_finite("center", center)) {
    this->fold(f_, [&](const AffineForm& form) { return form.regularized(rho, center); });
  }

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] double rho() const { return rho_; }
  [[nodiscard]] const ComplexParameter& center() const { return center_; }

  [[nodiscard]] Regularize<Restricted<F>> do_restrict(const Entries& kept) const {
    return {f_.do_restrict(kept), rho_, center_.take(kept)};
  }

 private:
  F f_;
  double rho_;
  ComplexParameter center_;
};

}  // namespace proxbase
