#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/core/function.hpp"

namespace proxbase {

/// The indicator of the second-order cone, ‖x[1:]‖₂ ≤ x[0].
///
/// Its prox is the projection. x is a vector; FiberSum gives a product of cones.
class IndSOC : public Function<IndSOC> {
 public:
  IndSOC()
      : Function("IndSOC", {.proximable = true,
                            .convex = true,
                            .indicator = true,
                            .homogeneous = true,
                            .differentiable_prox = true,
                            .cost = 2}) {}

  void check(const Layout& x) const {
    if (x.shape.rank() != 1)
      fail(name(), "x must be a vector, got shape ", x.shape,
           "; FiberSum applies a function along an axis");
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    if (x.size == 0) return 0;
    return value_from<T, double>(norm_l2<T>(tail(x)), x[0], x.size, slack);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    if (x.size == 0) return;
    const double length = norm_l2<T>(tail(x));
    if (length <= x[0]) return assign(out, x);
    const double height = max((length + x[0]) / 2, 0);
    if (!std::isfinite(height)) return void(fill_nan(out));
    scale(tail(x), height == 0 ? 0 : height / length, tail(out));
    out[0] = static_cast<T>(height);
  }

  [[nodiscard]] auto value_in_lanes(double slack) const {
    return [slack]<class T, Index Length>(const Bundle<T, Length>& x) {
      return value_from<T>(lengths_of(x, 1), x[0], x.length(), slack);
    };
  }

  [[nodiscard]] auto prox_in_lanes(double /*gamma*/) const {
    return [](auto& x) {
      const auto length = lengths_of(x, 1);
      const auto inside = length <= x[0];
      const auto height = select(inside, x[0], max((length + x[0]) / 2, 0));
      const auto ratio = select(inside, 1, select(height == 0, 0, height / length));
      x.map([ratio](auto v) { return v * ratio; });
      x[0] = height;
      return height * 0;
    };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> /*gamma*/, View<T> out) const {
    if (x.size == 0) return;
    const double length = norm_l2<T>(tail(x));
    if (length <= abs(x[0])) return scale(v, x[0] > 0 ? 1 : 0, out);
    const auto along = [unit = 1 / length](auto a, auto b) { return a * unit * b; };
    const double widening = sum_of(tail(x), along, v.data + 1);
    const double ratio = (1 + x[0] / length) / 2;
    const double rise = (widening + v[0]) / 2;
    const auto mix = [along, ratio, extra = rise - ratio * widening](auto a, auto b) {
      return along(a, extra) + b * ratio;
    };
    transform(tail(out), mix, tail(x), tail(v));
    out[0] = static_cast<T>(rise);
  }

 private:
  template <class T, Real V>
  static V value_from(V length, V height, Index n, double slack) {
    return indicator_of(length * (1 - kMembership<T>)-height - slack * (1 + std::sqrt(n)));
  }

  template <class T>
  static View<T> tail(const View<T>& x) {
    return x.part(1, x.size - 1);
  }
};

}  // namespace proxbase
