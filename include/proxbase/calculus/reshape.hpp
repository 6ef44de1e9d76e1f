#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// f of a flat vector, read in C order as an array of the given shape.
///
/// It lets a function of matrices into a solver that works on vectors, and copies nothing.
template <FunctionType F>
class Reshape : public Composite<Reshape<F>> {
 public:
  Reshape(F f, const Shape& shape)
      : Composite<Reshape>("Reshape", f.traits()), f_(std::move(f)), inner_{shape} {
    f_.check(inner_);
    this->declare_shape({shape.size()});
    if (f_.coordinate_groups()) this->declare_groups(*f_.coordinate_groups());
    this->declare_predictor(f_.predictor_shape());
    Traits& traits = this->declared_traits();
    traits.takes_tuples = traits.of_singular_values = false;
  }

  [[nodiscard]] const F& f() const { return f_; }
  /// The shape that f sees. `shape()` is that of the vector.
  [[nodiscard]] const Shape& inner_shape() const { return inner_.shape; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return f_.do_value(seen(x), slack);
  }

  template <class T>
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return prox_of<T>(f_, seen(x), gamma, seen(out), with_value);
  }

  template <class T>
  double gradient_with(const Input<T>& x, const View<T>& out, bool with_value) const {
    return gradient_of<T>(f_, seen(x), seen(out), with_value);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    f_.do_prox_jvp(seen(x), seen(v), gamma, seen(out));
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    f_.do_gradient_entries(seen(x), seen(out));
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    f_.do_hessian_vec(seen(x), seen(v), seen(out));
  }

  template <class T>
  void do_predictor(View<const T> x, View<T> out) const {
    f_.do_predictor(seen(x), out);
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    f_.do_slope(seen(x), side, seen(out));
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    f_.do_curvature(seen(x), seen(out));
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    f_.do_kkt_violation(seen(g), out);
  }

  template <class T>
  void do_lla_weights(View<const T> x, T* out) const {
    f_.do_lla_weights(seen(x), out);
  }

  [[nodiscard]] double do_lipschitz() const { return f_.do_lipschitz(); }
  void do_coordinate_lipschitz(View<double> out) const { f_.do_coordinate_lipschitz(seen(out)); }
  [[nodiscard]] Restricted<F> do_restrict(const Entries& kept) const {
    return f_.do_restrict(seen(kept));
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return f_.do_omitted_terms(seen(kept));
  }

 private:
  template <class Some>
  [[nodiscard]] Some seen(Some entries) const {
    entries.layout = &inner_;
    return entries;
  }

  F f_;
  Layout inner_;
};

}  // namespace proxbase
