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
  double do_value_and_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    return lam() * clip_mass(x, gamma.scalar * lam(), out, workspace_.take<T>(x.size));
  }

 private:
  Workspace workspace_;
};

}  // namespace proxbase
