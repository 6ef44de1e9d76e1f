#pragma once

#include "proxbase/complex/rotations.hpp"
#include "proxbase/core/any_function.hpp"

namespace proxbase {

/// A function of magnitudes or singular values, as a real function of the pairs of a complex array.
template <FunctionType F>
class OnPairs : public Function<OnPairs<F>> {
 public:
  explicit OnPairs(F f) : Function<OnPairs>(f.name(), {}), f_(std::move(f)) {
    this->declare_part(f_);
    this->keep(f_, {&Traits::smooth, &Traits::proximable, &Traits::convex, &Traits::indicator,
                    &Traits::homogeneous, &Traits::many_steps});
    if (f_.shape()) this->declare_shape(with_pairs(*f_.shape()));
  }

  [[nodiscard]] const F& f() const { return f_; }

  void check(const Layout& x) const { check_rotated(f_, {without_pairs(x.shape)}); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const Layout layout{without_pairs(x.shape())};
    return up_to_rotation<T>(f_, Oracle::Value, joined(x, layout), {}, nullptr, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    if (!gamma.is_scalar()) {
      auto* const steps = steps_.take<T>(x.size / 2);
      for (Index i = 0; i < x.size / 2; ++i) steps[i] = gamma.entries[2 * i];
      gamma.entries = steps;
    }
    return map<T>(prox_oracle(with_value), x, gamma, out);
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    return map<T>(gradient_oracle(with_value), x, {}, out);
  }

  [[nodiscard]] double do_lipschitz() const { return f_.do_lipschitz(); }

 private:
  template <class T>
  static View<const std::complex<T>> joined(const View<const T>& x, const Layout& layout) {
    return {reinterpret_cast<const std::complex<T>*>(x.data), layout};
  }

  template <class T>
  double map(Oracle oracle, const Input<T>& x, Step<T> gamma, const View<T>& out) const {
    const Layout layout{without_pairs(x.shape())};
    return up_to_rotation<T>(f_, oracle, joined(x, layout), gamma,
                             reinterpret_cast<std::complex<T>*>(out.data));
  }

  F f_;
  Workspace steps_;
};

[[noreturn]] inline void refuse_complex(const Description& f) {
  if (f.traits().complex_data)
    fail<TypeError>(f.name(), "this takes no function that holds complex numbers");
  fail<TypeError>(f.name(),
                  "x must hold real numbers, since this function depends on more than magnitudes "
                  "or singular values");
}

/// f of a complex array, as a real function of its pairs. Wrappers keep their form, so that the
/// solvers can look inside.
template <class Any = AnyFunction>
AnyFunction on_pairs(const AnyFunction& f) {
  if (ignores_rotations(f) && f.is_proximable()) return OnPairs<Any>(f);
  if (std::optional<AnyFunction> own = f.own_form_on_pairs(on_pairs<Any>)) return *std::move(own);
  if (!ignores_rotations(f)) refuse_complex(f);
  return OnPairs<Any>(f);
}

}  // namespace proxbase
