#pragma once

#include "proxbase/sets/ball.hpp"

namespace proxbase {

/// The indicator of the Euclidean ball, ‖x‖₂ ≤ r.
///
/// Its prox scales a point outside onto the sphere. r ≥ 0.
class IndBallL2 : public Ball<IndBallL2> {
 public:
  explicit IndBallL2(double r = 1)
      : Ball("IndBallL2", {.convex = true, .sign_invariant = true, .of_singular_values = true}, r) {
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return within<T>(norm_l2<T>(x) - r(), slack * std::sqrt(x.size));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> /*gamma*/, const View<T>& out,
                     bool /*with_value*/) const {
    const double length = norm_l2<T>(x);
    if (!std::isfinite(length)) return fill_nan(out);
    if (length <= r()) {
      assign(out, x);
    } else {
      rescale(x, length, r(), out);
    }
    return 0;
  }

  [[nodiscard]] auto value_in_lanes(double slack) const {
    return [this, slack]<class T, Index Length>(const Bundle<T, Length>& x) {
      return within<T>(lengths_of(x) - r(), slack * std::sqrt(x.length()));
    };
  }

  [[nodiscard]] auto prox_in_lanes(double /*gamma*/) const {
    return [r = r()](auto& x) { return limit_lengths(x, r); };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> /*gamma*/, View<T> out) const {
    ball_derivative(x, v, r(), out);
  }
};

}  // namespace proxbase
