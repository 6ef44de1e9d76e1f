#pragma once

#include "proxbase/calculus/detail/affine/affine.hpp"

namespace proxbase {

/// f(x − b).
///
/// Its prox is b plus that of f at x − b. b may be complex.
template <FunctionType F>
class Translate : public Affine<CoreOf<F>> {
 public:
  Translate(F f, const ComplexParameter& b)
      : Affine<CoreOf<F>>("Translate", f), f_(std::move(f)), b_(this->require_finite("b", b)) {
    this->fold(f_, [&](const AffineForm& form) { return form.translated(b); });
  }

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] const ComplexParameter& b() const { return b_; }

  [[nodiscard]] Translate<Restricted<F>> do_restrict(const Entries& kept) const {
    if (!this->is_separable()) this->lacks("restrict, since f is not separable");
    return {f_.do_restrict(kept), b_.take(kept)};
  }

 private:
  F f_;
  ComplexParameter b_;
};

}  // namespace proxbase
