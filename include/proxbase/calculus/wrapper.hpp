#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/plus_constant.hpp"

namespace proxbase {

/// The prox of f, and its value there if that is wanted.
template <class T, class F>
PROXBASE_INLINE double prox_of(const F& f, const Input<T>& x, Step<T> gamma, const View<T>& out,
                               bool with_value) {
  if (with_value) return f.do_value_and_prox(x, gamma, out);
  f.do_prox(x, gamma, out);
  return 0;
}

template <class T, class F>
double gradient_of(const F& f, const Input<T>& x, const View<T>& out, bool with_value) {
  if (with_value) return f.do_value_and_gradient(x, out);
  f.do_gradient(x, out);
  return 0;
}

/// The type of F on some of its entries.
template <class F>
using Restricted = decltype(std::declval<const F&>().do_restrict(Entries()));

/// out = a·x + b·y.
template <class T>
void combine(const View<T>& out, double a, const Input<T>& x, double b, const Input<T>& y) {
  transform(
      out, [](auto u, auto p, auto v, auto q) { return multiply_add(u, p, v * q); }, x, a, y, b);
}

/// A function made of others. `Derived` writes each pair of kernels as one:
///
///     double prox_with(x, gamma, out, bool with_value)
///     double gradient_with(x, out, bool with_value)
template <class Derived>
class Composite : public Function<Derived> {
 public:
  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    this->self().template prox_with<T>(x, gamma, out, false);
  }

  template <class T>
  double do_value_and_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    return this->self().template prox_with<T>(x, gamma, out, true);
  }

  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    this->self().template gradient_with<T>(x, out, false);
  }

  template <class T>
  double do_value_and_gradient(View<const T> x, View<T> out) const {
    return this->self().template gradient_with<T>(x, out, true);
  }

  template <class T>
  double prox_with(const Input<T>& /*x*/, Step<T> /*gamma*/, const View<T>& /*out*/,
                   bool /*with_value*/) const {
    this->lacks("prox");
    return 0;
  }

  template <class T>
  double gradient_with(const Input<T>& /*x*/, const View<T>& /*out*/, bool /*with_value*/) const {
    this->lacks("gradient");
    return 0;
  }

 protected:
  /// `traits` has the depth of the deepest part.
  Composite(std::string_view name, const Traits& traits) : Function<Derived>(name, traits) {
    Traits& own = this->declared_traits();
    own.depth = checked_depth(name, own.depth + 1);
    own.nondecreasing = own.submodular = false;
  }

  /// Refuses a part that is not as `needed`.
  void expect(bool holds, std::string_view argument, const Description& part,
              std::string_view needed) const {
    if (!holds)
      fail<TypeError>(this->name(), argument, " must be ", needed, ", but this ", part.name(),
                      " is not");
  }
};

/// A function of one other, whose traits and coordinates it starts from.
template <class Derived, FunctionType F>
class Wrapper : public Composite<Derived> {
 public:
  [[nodiscard]] const F& f() const { return f_; }

  void check(const Layout& x) const {
    if (!x.parts.empty() && this->parameter_shape().rank() > 0) {
      fail(this->name(), "a function of a tuple takes numbers as parameters, got shape ",
           this->parameter_shape());
    }
    this->check_shape(x.shape);
    f_.check(x);
  }

 protected:
  Wrapper(std::string_view name, F f) : Composite<Derived>(name, f.traits()), f_(std::move(f)) {
    this->declare_arguments_of(f_);
    if (f_.coordinate_groups()) this->declare_groups(*f_.coordinate_groups());
    Traits& traits = this->declared_traits();
    traits.folded_concave = traits.takes_stored_entries = traits.multiplies_stored_entries = false;
    traits.cost += 0.5;
  }

  /// Room for what f is given. It is `out` itself if f cannot refuse, so that a chain of wrappers
  /// works in one block of the cache.
  template <class T>
  View<T> argument_space(const View<T>& out, BlockBuffer<T>& buffer) const {
    if (f_.is_separable() && !f_.traits().calls_back) return out;
    return {out.size <= kBlock ? buffer.data() : argument_.take<T>(out.size), out};
  }

  /// Calls `use` with `op` of each step.
  template <class T, class Op, class Use>
  PROXBASE_INLINE auto with_steps(const Entries& x, Step<T> gamma, Op op, const Use& use) const {
    // A step that overflows or underflows acts as the nearest that does not.
    if (gamma.is_scalar()) return use(Step<T>{Step<double>{op(gamma.scalar)}.rounded()});
    const Temporary<T> steps(steps_, x.size);
    transform(View<T>(steps.data(), x), op, gamma.entries);
    return use(Step<T>{1, steps.data()});
  }

 private:
  F f_;
  Workspace argument_;
  Workspace steps_;
};

}  // namespace proxbase
