#pragma once

#include "proxbase/calculus/detail/affine/affine.hpp"

namespace proxbase {

/// alpha · f(x), also written `alpha * f`; `f / n` is that for alpha = 1 / n.
///
/// Its prox is that of f at the step γ alpha. It has every oracle that f has. alpha > 0.
template <FunctionType F>
class Scaled : public Affine<CoreOf<F>> {
 public:
  Scaled(F f, double alpha)
      : Affine<CoreOf<F>>("Scaled", f),
        f_(std::move(f)),
        alpha_(this->require("alpha", alpha, kPositive)) {
    this->fold(f_, [&](const AffineForm& form) { return form.scaled(alpha); });
  }

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] double alpha() const { return alpha_; }

  [[nodiscard]] Scaled<Restricted<F>> do_restrict(const Entries& kept) const {
    return {f_.do_restrict(kept), alpha_};
  }

 private:
  F f_;
  double alpha_;
};

template <FunctionType F>
Scaled<F> operator*(double alpha, F f) {
  return {std::move(f), alpha};
}

template <FunctionType F>
Scaled<F> operator/(F f, double n) {
  return {std::move(f), 1 / kPositive.check("Scaled", "the divisor", n)};
}

}  // namespace proxbase
