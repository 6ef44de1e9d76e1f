#pragma once

#include "proxbase/core/function.hpp"

namespace proxbase {

/// A function whose kernels on arrays are those of another, with some work before and after.
/// `Derived` writes that once, as
///
///     template <class T> double forward(KernelCall<T> call) const
///
/// so none of them can be forgotten. It may still write any one for itself. The bounds and
/// restrictions, which take no array, keep the defaults of Kernels.
template <class Derived>
class Forwarding : public Function<Derived> {
 public:
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return pass<T>({Oracle::Value, x, {nullptr, x}, {}, nullptr, slack});
  }
  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return pass<T>({prox_oracle(with_value), x, out, gamma});
  }
  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    return pass<T>({gradient_oracle(with_value), x, out});
  }
  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    pass<T>({Oracle::ProxJvp, x, out, gamma, v.data});
  }
  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    if (this->is_separable()) return Function<Derived>::do_gradient_entries(x, out);
    pass<T>({Oracle::GradientEntries, x, out});
  }
  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    pass<T>({Oracle::HessianVec, x, out, {}, v.data});
  }
  void do_coordinate_lipschitz(View<double> out) const {
    std::ranges::fill(out, 0);
    pass<double>({Oracle::CoordinateLipschitz, out, out});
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
  void do_group_descent(View<const T> x, View<const T> g, T* out) const {
    pass<T>({Oracle::GroupDescent, x, {out, x}, {}, g.data});
  }
  template <class T>
  void do_lla_weights(View<const T> x, T* out) const {
    pass<T>({Oracle::LlaWeights, x, {out, x}});
  }

 protected:
  using Function<Derived>::Function;

 private:
  template <class T>
  PROXBASE_INLINE double pass(const KernelCall<T>& call) const {
    return this->self().forward(call);
  }
};

}  // namespace proxbase
