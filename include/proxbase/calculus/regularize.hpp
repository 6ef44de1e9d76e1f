#pragma once

#include "proxbase/calculus/detail/affine/perturbed.hpp"
#include "proxbase/separable/sqr_norm_l2.hpp"

namespace proxbase {

/// f(x) + (rho / 2) ‖x − center‖².
///
/// Its prox is that of f at (x + γ rho center) / (1 + γ rho), with the step γ / (1 + γ rho).
/// rho ≥ 0; the center is 0 when left out.
template <FunctionType F>
class Regularize : public Perturbed<Regularize<F>, F, SqrNormL2> {
 public:
  Regularize(F f, double rho, const Parameter& center = {})
      : Perturbed<Regularize, F, SqrNormL2>(
            "Regularize", std::move(f),
            SqrNormL2(kNonnegative.check("Regularize", "rho", rho),
                      kFinite.check("Regularize", "center", center))) {}

  [[nodiscard]] double rho() const { return this->term().lam(); }
  [[nodiscard]] const Parameter& center() const { return this->term().center(); }

  [[nodiscard]] Regularize<Restricted<F>> do_restrict(const Entries& kept) const {
    return {this->f().do_restrict(kept), rho(), center().take(kept)};
  }
};

}  // namespace proxbase
