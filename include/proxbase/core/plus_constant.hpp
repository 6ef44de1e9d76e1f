#pragma once

#include "proxbase/core/any_function.hpp"

namespace proxbase {

/// The properties of f that adding a constant cannot change.
inline Traits kept_by_a_constant(const Description& f) {
  const Traits& inner = f.traits();
  return {.smooth = inner.smooth,
          .proximable = inner.proximable,
          .separable = inner.separable,
          .convex = inner.convex,
          .permutation_invariant = inner.permutation_invariant,
          .sign_invariant = inner.sign_invariant,
          .of_singular_values = inner.of_singular_values,
          .nondecreasing = f.is_nondecreasing(),
          .submodular = inner.submodular,
          .many_steps = inner.many_steps,
          .frees_ungrouped = inner.frees_ungrouped,
          .takes_tuples = inner.takes_tuples,
          .cuts_blocks = inner.cuts_blocks,
          .sloped = inner.sloped,
          .differentiable_prox = inner.differentiable_prox};
}

/// f(x) + d, which is what `restrict` gives when the entries fixed at zero add to the value.
///
/// It has the prox and the gradient of f. d is infinite if those zeros are outside the domain.
class PlusConstant : public detail::ErasedFunction<PlusConstant> {
 public:
  PlusConstant(const AnyFunction& f, double d)
      : ErasedFunction("PlusConstant", f),
        f_(f),
        d_(require("d", d, {"a number above -inf", [](double v) { return v > -kInfinity; }})) {
    declare_part(f);
    declare_arguments_of(f);
    declare_groups_of(f);
    declare_predictor(f.predictor_shape());
    declare_properties(kept_by_a_constant(f));
  }

  [[nodiscard]] const AnyFunction& f() const { return f_; }
  [[nodiscard]] double d() const { return d_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return ErasedFunction::do_value(x, slack) + x.share_of(d_);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return ErasedFunction::prox_kernel<T>(x, gamma, out, with_value) + x.share_of(d_);
  }

  template <class T>
  std::optional<double> do_on_fibers(const FibersCall<T>& call) const {
    auto value = ErasedFunction::do_on_fibers(call);
    if (value) *value += d_ * static_cast<double>(call.fibers.count);
    return value;
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    return ErasedFunction::gradient_kernel<T>(x, out, with_value) + x.share_of(d_);
  }

  void do_terms(View<const double> x, View<double> out) const {
    ErasedFunction::do_terms(x, out);
    for (Index i = 0; i < x.size; ++i) out[i] += x.part(i, 1).share_of(d_);
  }

  [[nodiscard]] PlusConstant do_restrict(const Entries& kept) const {
    return {f_.do_restrict(kept), kept.share_of(d_)};
  }

  [[nodiscard]] PlusConstant do_on_pairs(ToPairs convert) const { return {convert(f_), d_}; }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return f_.do_omitted_terms(kept) + (kept.share_of(d_) == 0 ? d_ : 0);
  }

 private:
  AnyFunction f_;
  double d_;
};

template <class F>
struct Restriction {
  /// f of the entries in `kept`, with the terms of the zeros in the others.
  static AnyFunction with_constant(const F& f, const Entries& kept) {
    AnyFunction part = f.do_restrict(kept);
    const double omitted = f.do_omitted_terms(kept);
    if (omitted == 0) return part;
    // Restricting again and again must not nest deeper and deeper.
    const auto* const inner = part.as<PlusConstant>();
    return inner ? PlusConstant(inner->f(), inner->d() + omitted) : PlusConstant(part, omitted);
  }
};

}  // namespace proxbase
