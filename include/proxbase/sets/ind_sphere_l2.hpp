#pragma once

#include "proxbase/sets/ball.hpp"

namespace proxbase {

/// The indicator of the Euclidean sphere, ‖x‖₂ = r, which is not convex.
///
/// Its prox scales x to length r; zero goes to r times the first unit vector. r > 0.
class IndSphereL2 : public Ball<IndSphereL2> {
 public:
  explicit IndSphereL2(double r = 1)
      : Ball("IndSphereL2", {.sign_invariant = true, .of_singular_values = true}, r, kPositive) {}

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return within<T>(abs(norm_l2<T>(x) - r()), slack * std::sqrt(x.size));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> /*gamma*/, const View<T>& out,
                     bool /*with_value*/) const {
    if (x.size == 0) fail(name(), "the set is empty: x has no entries");
    const double length = norm_l2<T>(x);
    if (!std::isfinite(length)) return fill_nan(out);
    if (length > 0) {
      rescale(x, length, r(), out);
    } else {
      assign(out, x);
      out[0] = static_cast<T>(r());
    }
    return 0;
  }

  [[nodiscard]] auto value_in_lanes(double slack) const {
    return [this, slack]<class T, Index Length>(const Bundle<T, Length>& x) {
      return within<T>(abs(lengths_of(x) - r()), slack * std::sqrt(x.length()));
    };
  }

  [[nodiscard]] auto prox_in_lanes(double /*gamma*/) const {
    return [r = r()](auto& x) {
      return map_lengths(x, [r]<class V>(V length) {
        return Evaluated<V>{select(length > 0, zero_if_safe_length(V(r)), kNaN), r};
      });
    };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> /*gamma*/, View<T> out) const {
    const double length = norm_l2<T>(x);
    radial_derivative(x, v, length, length == 0 ? 0 : r() / length, 0, out);
  }
};

}  // namespace proxbase
