#pragma once

#include "proxbase/calculus/detail/conjugate/dual_set.hpp"
#include "proxbase/sets/ind_exp_primal.hpp"

namespace proxbase {

/// The indicator of the dual of the exponential cone, the closure of the (u, v, w) with u < 0 and
/// −u exp(v / u − 1) ≤ w.
///
/// It is the conjugate of IndExpPrimal at −x, so its projection is x plus that of −x onto that
/// cone. FiberSum gives a product of cones.
class IndExpDual : public Function<IndExpDual> {
 public:
  IndExpDual() : Function("IndExpDual", IndExpPrimal().traits()) { declare_shape({3}); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const std::array opposite = negated(x);
    return polar_.do_value<T>({opposite.data(), x}, slack);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    const std::array opposite = negated(x);
    polar_.do_prox<T>({opposite.data(), x}, gamma, out);
    for (T& entry : out) entry = 0 - entry;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const std::array opposite = negated(x);
    polar_.f().do_prox_jvp<T>({opposite.data(), x}, v, gamma, out);
    for (Index i = 0; i < out.size; ++i) out[i] = v[i] - out[i];
  }

 private:
  template <class T>
  static std::array<T, 3> negated(const View<const T>& x) {
    std::array<T, 3> opposite{};
    for (Index i = 0; i < std::min(x.size, std::ssize(opposite)); ++i) opposite[i] = -x[i];
    return opposite;
  }

  DualSet<IndExpPrimal> polar_{IndExpPrimal()};
};

}  // namespace proxbase
