#pragma once

#include "proxbase/core/function.hpp"

namespace proxbase {

/// A function that passes the kernels beyond the value, the prox and the gradient on to another,
/// all through `Derived::forward(KernelCall<T>)`, so that none can be forgotten.
template <class Derived>
class Forwarding : public Function<Derived> {
 public:
  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    pass<T>({Oracle::ProxJvp, x, out, gamma, v.data});
  }
  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    pass<T>({Oracle::GradientEntries, x, out});
  }
  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    pass<T>({Oracle::HessianVec, x, out, {}, v.data});
  }
  template <class T>
  void do_predictor(View<const T> x, View<T> out) const {
    pass<T>({Oracle::Predictor, x, out});
  }
  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    pass<T>({Oracle::Curvature, x, out});
  }
  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    pass<T>({side == Side::Left ? Oracle::LeftSlope : Oracle::RightSlope, x, out});
  }
  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    pass<T>({Oracle::KktViolation, g, {out, g}});
  }
  template <class T>
  void do_lla_weights(View<const T> x, T* out) const {
    pass<T>({Oracle::LlaWeights, x, {out, x}});
  }

 protected:
  using Function<Derived>::Function;

 private:
  template <class T>
  void pass(const KernelCall<T>& call) const {
    this->self().forward(call);
  }
};

}  // namespace proxbase
