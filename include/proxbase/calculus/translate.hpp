#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// f(x − b).
///
/// Its prox is b plus that of f at x − b.
template <FunctionType F>
class Translate : public Wrapper<Translate<F>, F> {
 public:
  Translate(F f, const Parameter& b)
      : Wrapper<Translate, F>("Translate", std::move(f)), b_(this->require("b", b, kFinite)) {
    for (const double entry : b.values()) reach_ = max(reach_, abs(entry));
    Traits& traits = this->declared_traits();
    traits.permutation_invariant &= b.is_uniform();
    traits.nondecreasing = this->f().is_nondecreasing() && b.all([](double v) { return v <= 0; });
    traits.submodular = this->f().traits().submodular;
    if (reach_ > 0)
      traits.preserves_zeros = traits.sign_invariant = traits.homogeneous =
          traits.of_singular_values = false;
  }

  using Wrapper<Translate, F>::f;
  [[nodiscard]] const Parameter& b() const { return b_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const Temporary<T> space(shifted_, x.size);
    // A proximal point was rounded when b was added to it. Where x is much smaller than b, that
    // rounding goes with x, and the rest is within every set's own tolerance.
    const double size = b_.is_uniform() || f().is_smooth() ? reach_ : min(reach_, norm_linf<T>(x));
    return f().do_value(shifted(x, space.data()), slack + 2 * kEpsilon<T> * size);
  }

  template <class T>
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    if (!with_value && gamma.is_scalar() &&
        f().do_framed_prox(x, Frame{{1, -1, 1}, b_}, gamma.scalar, out))
      return 0;
    BlockBuffer<T> buffer;
    const View<T> z = this->argument_space(out, buffer);
    const double value = prox_of<T>(f(), shifted(x, z.data), gamma, z, with_value);
    transform(out, std::plus<>(), Input<T>(z), b_);
    return value;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    BlockBuffer<T> buffer;
    f().do_prox_jvp(shifted(x, this->argument_space(out, buffer).data), v, gamma, out);
  }

  template <class T>
  double gradient_with(const Input<T>& x, const View<T>& out, bool with_value) const {
    BlockBuffer<T> buffer;
    return gradient_of<T>(f(), shifted(x, this->argument_space(out, buffer).data), out, with_value);
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    f().do_gradient_entries(shifted(x, shifted_.take<T>(x.size)), out);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    f().do_hessian_vec(shifted(x, shifted_.take<T>(x.size)), v, out);
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    f().do_slope(shifted(x, out.data), side, out);
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    f().do_curvature(shifted(x, out.data), out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    if (!this->is_separable())
      this->lacks("kkt_violation, since its groups have their kinks away from zero");
    Wrapper<Translate, F>::do_kkt_violation(g, out);
  }

  [[nodiscard]] double do_lipschitz() const { return f().do_lipschitz(); }
  void do_coordinate_lipschitz(View<double> out) const { f().do_coordinate_lipschitz(out); }

  [[nodiscard]] Translate<Restricted<F>> do_restrict(const Entries& kept) const {
    if (!this->is_separable()) this->lacks("restrict, since f is not separable");
    return {f().do_restrict(kept), b_.take(kept)};
  }

 private:
  template <class T>
  View<const T> shifted(const View<const T>& x, T* space) const {
    transform(View<T>(space, x), std::minus<>(), x, b_);
    return {space, x};
  }

  Parameter b_;
  double reach_ = 0;
  Workspace shifted_;
};

}  // namespace proxbase
