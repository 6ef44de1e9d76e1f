#pragma once

#include "proxbase/norms/norm.hpp"

namespace proxbase {

/// The Euclidean norm, lam ‖x‖₂; for a matrix, the Frobenius norm.
///
/// Its prox shortens x by γ lam, or to zero. lam ≥ 0.
class NormL2 : public Norm<NormL2> {
 public:
  explicit NormL2(double lam = 1) : Norm("NormL2", lam) {
    declared_traits().of_singular_values = true;
  }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return weigh(lam(), norm_l2<T>(x));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    const double length = norm_l2<T>(x);
    const double shortened = shrink(length, gamma.scalar * lam());
    scale(x, shortened == length ? 1 : shortened / length, out);
    return weigh(lam(), shortened);
  }

  [[nodiscard]] auto value_in_lanes(double /*slack*/) const {
    return [lam = lam()](const auto& x) { return finite_or_nan(lam * lengths_of(x)); };
  }

  [[nodiscard]] auto prox_in_lanes(double gamma) const {
    return [lam = lam(), cut = gamma * lam()](auto& x) {
      return map_lengths(x, [=]<class V>(V length) {
        const V shortened = shrink(length, cut);
        return Evaluated<V>{shortened * lam, shortened};
      });
    };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const double length = norm_l2<T>(x);
    const double shortened = shrink(length, gamma.scalar * lam());
    const bool moves = shortened > 0 || lam() == 0;
    radial_derivative(x, v, length, shortened == length ? moves : shortened / length, moves, out);
  }
};

}  // namespace proxbase
