#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/algorithms/thresholding.hpp"
#include "proxbase/core/function.hpp"

namespace proxbase {

/// The cube of the Euclidean norm, lam ‖x‖₂³, as in the cubic regularization of Newton's method.
///
/// Its prox shortens x to the length t with t + 3 γ lam t² = ‖x‖₂. Its gradient, 3 lam ‖x‖₂ x, has
/// no Lipschitz constant. lam ≥ 0.
class CubeNormL2 : public Function<CubeNormL2> {
 public:
  explicit CubeNormL2(double lam = 1)
      : Function("CubeNormL2", {.smooth = true,
                                .proximable = true,
                                .convex = true,
                                .permutation_invariant = true,
                                .sign_invariant = true,
                                .of_singular_values = true,
                                .differentiable_prox = true,
                                .cost = 2}),
        lam_(require("lam", lam, kNonnegative)) {}

  [[nodiscard]] double lam() const { return lam_; }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    return value_at(norm_l2<T>(x));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    const double length = norm_l2<T>(x);
    if (!std::isfinite(length)) return fill_nan(out);
    const double shortened = length / ((1 + stiffness(length, gamma.scalar)) / 2);
    shortened == length ? assign(out, x) : rescale(x, length, shortened, out);
    return value_at(shortened);
  }

  [[nodiscard]] auto value_in_lanes(double /*slack*/) const {
    return [this](const auto& x) { return finite_or_nan(value_at(lengths_of(x))); };
  }

  [[nodiscard]] auto prox_in_lanes(double gamma) const {
    return [lam = lam_, gamma](auto& x) {
      return map_lengths(x, [=]<class V>(V length) {
        const V root = sqrt(1 + 12 * gamma * (lam * length));
        const V t = length / ((1 + root) / 2);
        return Evaluated<V>{select(root < kInfinity, lam * t * t * t, kNaN), t};
      });
    };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const double length = norm_l2<T>(x);
    const double root = stiffness(length, gamma.scalar);
    radial_derivative(x, v, length, 2 / (1 + root), 1 / root, out);
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool /*with_value*/) const {
    const double length = norm_l2<T>(x);
    scale(x, 3 * weigh(lam_, length), out);
    return value_at(length);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    const double length = norm_l2<T>(x);
    radial_derivative(x, v, length, 3 * lam_ * length, 6 * lam_ * length, out);
  }

  [[nodiscard]] double do_lipschitz() const { return lam_ == 0 ? 0 : kInfinity; }

 private:
  template <Real V>
  [[nodiscard]] V value_at(V length) const {
    return weigh(weigh(weigh(V(lam_), length), length), length);
  }

  /// √(1 + 12 γ lam length), even where that product overflows.
  [[nodiscard]] double stiffness(double length, double gamma) const {
    const double product = 12 * gamma * (lam_ * length);
    if (product < kInfinity) return std::sqrt(1 + product);
    return std::hypot(1.0, std::sqrt(gamma) * std::sqrt(lam_) * std::sqrt(12 * length));
  }

  double lam_;
};

}  // namespace proxbase
