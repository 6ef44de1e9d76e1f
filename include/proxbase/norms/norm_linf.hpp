#pragma once

#include "proxbase/algorithms/level.hpp"
#include "proxbase/norms/norm.hpp"

namespace proxbase {

/// Clips the magnitudes of x at the level that takes `mass` off them, and returns that level.
template <class T>
double clip_mass(const View<const T>& x, double mass, const View<T>& out, T* scratch) {
  const double level = LevelSearch<T>::find(x.data, x.size, Magnitude(), mass, 0, scratch).value();
  if (std::isnan(level)) return fill_nan(out);
  transform(out, [](auto v, auto bound) { return clamp(v, -bound, bound); }, x, level);
  return level;
}

/// The same in each lane.
template <class T, Index Length>
Pack<T> clip_mass(Bundle<T, Length>& x, Like<Pack<T>> mass) {
  const Pack<T> level = levels_of(x, Magnitude(), mass, 0).value();
  x.map([level](Pack<T> v) { return clamp(v, -level, level); });
  return level;
}

/// The derivative of the clipping at a bound that takes a fixed mass off x: the clipped entries
/// move together. `out` may be v.
template <class T>
void clip_derivative(const Input<T>& x, const Input<T>& v, double bound, const View<T>& out) {
  if (!(bound > 0)) return write_constant<T>(zero_or_nan(bound), v, out);
  const auto sign = [bound](auto at) { return select(abs(at) > bound, with_sign_of(at, 1), 0); };
  transform(
      out,
      [sign, rate = rate_of_level<T>(x, v, nullptr, sign)](auto at, auto along) {
        return select(sign(at) == 0, along, sign(at) * rate);
      },
      x, v);
}

/// The ℓ∞ norm, lam max |xᵢ|.
///
/// Its prox clips the largest magnitudes to one level, in linear time. lam ≥ 0.
class NormLinf : public Norm<NormLinf> {
 public:
  explicit NormLinf(double lam = 1) : Norm("NormLinf", lam) {}

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return weigh(lam(), norm_linf<T>(x));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    return lam() * clip_mass(x, gamma.scalar * lam(), out, workspace_.take<T>(x.size));
  }

  [[nodiscard]] auto value_in_lanes(double /*slack*/) const {
    return [lam = lam()]<class T, Index Length>(const Bundle<T, Length>& x) {
      Pack<T> top = 0;
      x.for_each([&](Index i) { top = max(top, abs(x[i])); });
      return finite_or_nan(lam * top) + x.sum(zero_or_nan<Pack<T>>);
    };
  }

  [[nodiscard]] auto prox_in_lanes(double gamma) const {
    return [lam = lam(), mass = gamma * lam()](auto& x) { return lam * clip_mass(x, mass); };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const Level level = LevelSearch<T>::find(x.data, x.size, Magnitude(), gamma.scalar * lam(), 0,
                                             workspace_.take<T>(x.size));
    clip_derivative(x, v, lam() > 0 ? level.value() : kInfinity, out);
  }

 private:
  Workspace workspace_;
};

}  // namespace proxbase
