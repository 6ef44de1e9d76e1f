#pragma once

#include "proxbase/calculus/detail/affine/perturbed.hpp"
#include "proxbase/separable/linear_function.hpp"

namespace proxbase {

/// f(x) + ⟨c, x⟩ + d.
///
/// Its prox is that of f at x − γc, and its gradient that of f plus c.
template <FunctionType F>
class Tilt : public Perturbed<Tilt<F>, F, LinearFunction> {
 public:
  Tilt(F f, const Parameter& c, double d = 0)
      : Perturbed<Tilt, F, LinearFunction>(
            "Tilt", std::move(f),
            LinearFunction(kFinite.check("Tilt", "c", c), kFinite.check("Tilt", "d", d))) {}

  [[nodiscard]] const Parameter& c() const { return this->term().c(); }
  [[nodiscard]] double d() const { return this->term().d(); }

  [[nodiscard]] Tilt<Restricted<F>> do_restrict(const Entries& kept) const {
    return {this->f().do_restrict(kept), c().take(kept), kept.holds_first_entry() ? d() : 0};
  }
};

}  // namespace proxbase
