#pragma once

#include "proxbase/core/any_function.hpp"

namespace proxbase {

/// f(x) + d, which is what `restrict` gives when the entries fixed at zero add to the value.
///
/// It has the prox and the gradient of f. d is infinite if those zeros are outside the domain.
class PlusConstant : public detail::ErasedFunction<PlusConstant> {
 public:
  PlusConstant(const AnyFunction& f, double d) : ErasedFunction(f.erased()), f_(f) {
    declare_name("PlusConstant");
    d_ = require("d", d, {"a number above -inf", [](double v) { return v > -kInfinity; }});
    Traits& traits = declared_traits();
    traits.indicator = traits.homogeneous = traits.preserves_zeros = traits.folded_concave = false;
    traits.takes_stored_entries = traits.multiplies_stored_entries = false;
    traits.nondecreasing = f.is_nondecreasing();
    traits.depth = checked_depth(name(), traits.depth + 1);
  }

  [[nodiscard]] const AnyFunction& f() const { return f_; }
  [[nodiscard]] double d() const { return d_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return ErasedFunction::do_value(x, slack) + constant_in(x);
  }

  template <class T>
  double do_value_and_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    return ErasedFunction::do_value_and_prox(x, gamma, out) + constant_in(x);
  }

  template <class T>
  double do_value_and_gradient(View<const T> x, View<T> out) const {
    return ErasedFunction::do_value_and_gradient(x, out) + constant_in(x);
  }

  void do_terms(View<const double> x, View<double> out) const {
    ErasedFunction::do_terms(x, out);
    for (Index i = 0; i < x.size; ++i) out[i] += constant_in(x.part(i, 1));
  }

  [[nodiscard]] PlusConstant do_restrict(const Entries& kept) const {
    return {f_.do_restrict(kept), constant_in(kept)};
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return f_.do_omitted_terms(kept) + (kept.holds_first_entry() ? 0 : d_);
  }

 private:
  [[nodiscard]] double constant_in(const Entries& x) const {
    return x.holds_first_entry() ? d_ : 0;
  }

  AnyFunction f_;
  double d_;
};

/// f of the entries in `kept`, with the terms of the zeros in the others.
template <FunctionType F>
AnyFunction restrict_with_constant(const F& f, const Entries& kept) {
  const AnyFunction part = f.do_restrict(kept);
  const double omitted = f.do_omitted_terms(kept);
  if (omitted == 0) return part;
  // Restricting again and again must not nest deeper and deeper.
  const auto* const inner = part.as<PlusConstant>();
  return inner ? PlusConstant(inner->f(), inner->d() + omitted) : PlusConstant(part, omitted);
}

}  // namespace proxbase
