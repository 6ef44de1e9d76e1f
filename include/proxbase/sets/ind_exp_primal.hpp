#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/function.hpp"
#include "proxbase/sets/detail/exponential_cone.hpp"

namespace proxbase {

/// The indicator of the exponential cone, the closure of the (r, s, t) with s > 0 and
/// s exp(r / s) ≤ t.
///
/// Its prox is the projection, from one scalar equation. FiberSum gives a product of cones.
class IndExpPrimal : public Function<IndExpPrimal> {
 public:
  IndExpPrimal()
      : Function("IndExpPrimal", {.proximable = true,
                                  .convex = true,
                                  .indicator = true,
                                  .homogeneous = true,
                                  .differentiable_prox = true,
                                  .cost = 100}) {
    declare_shape({3});
  }

  /// By the distance, since rounding may change the two sides of the inequality by any factor.
  template <class T>
  double do_value(View<const T> x, double slack) const {
    const Point at = widened(x);
    if (!at.allFinite()) return norm_l2<T>(x);
    const double distance = (at - Projection(at).point()).cwiseAbs().maxCoeff();
    const double rounding = 2 * (slack + std::numeric_limits<T>::min());
    return indicator_of(distance - (kMembership<T> * at.cwiseAbs().maxCoeff() + rounding));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    const Point at = widened(x);
    at.allFinite() ? write(Projection(at).point(), out) : void(fill_nan(out));
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> /*gamma*/, View<T> out) const {
    const Point at = widened(x);
    at.allFinite() ? write(Projection(at).derivative(widened(v)), out) : void(fill_nan(out));
  }

 private:
  using Projection = detail::ExponentialProjection;
  using Point = Projection::Point;

  template <class T>
  static Point widened(const View<const T>& x) {
    Point wide = Point::Zero();
    for (Index i = 0; i < std::min(x.size, wide.size()); ++i) wide[i] = x[i];
    return wide;
  }

  template <class T>
  static void write(const Point& result, const View<T>& out) {
    for (Index i = 0; i < std::min(out.size, result.size()); ++i)
      out[i] = static_cast<T>(result[i]);
  }
};

}  // namespace proxbase
