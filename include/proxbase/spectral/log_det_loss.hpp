#pragma once

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/separable/neg_log.hpp"
#include "proxbase/spectral/function_of_spectrum.hpp"

namespace proxbase {

/// The loss of the graphical lasso, weight (tr(SX) − log det X), for positive definite X.
///
/// S is symmetric and weight > 0. At any other X the value is infinite, `value_and_gradient` gives
/// a gradient of NaN, and `gradient` raises an error. The prox takes any square matrix.
class LogDetLoss : public Function<LogDetLoss> {
 public:
  explicit LogDetLoss(const Parameter& S, double weight = 1)
      : Function("LogDetLoss", {.smooth = true,
                                .proximable = true,
                                .convex = true,
                                .may_throw = true,
                                .differentiable_prox = true,
                                .cost = spectral::kCost}),
        S_(symmetrized(S)),
        weight_(require("weight", weight, kPositive)) {
    declare_shape(S.shape());
  }

  [[nodiscard]] const Parameter& S() const { return S_; }
  [[nodiscard]] double weight() const { return weight_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    if (!factorize(x, slack)) return kInfinity;
    return weight_ * (trace_with(x) - factors_.in<T>().log_determinant());
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    if (!with_value) require_in_domain(x);
    const double value = with_value ? do_value(x, 0) : 0;
    value < kInfinity ? write_gradient(out) : std::fill(out.begin(), out.end(), kNaN);
    return value;
  }

  /// weight X⁻¹ V X⁻¹, for the symmetric part of V.
  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    require_in_domain(x);
    const Index n = x.shape()[0];
    const linalg::MatrixView<T> inverse{scratch_.take<T>(2 * x.size), n, n};
    const linalg::MatrixView<T> half{inverse.data + x.size, n, n};
    const auto result = spectral::matrix_of(out);
    factors_.in<T>().write_inverse(inverse);
    linalg::multiply(half, inverse, spectral::matrix_of(v));
    linalg::multiply(result, half, inverse, static_cast<T>(weight_));
    linalg::symmetrize(result, result);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    const double barrier = barrier_prox(x, gamma.scalar * weight_, out);
    return with_value ? weight_ * (trace_with<T>(out) + barrier) : 0;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    if (x.size == 0) return;
    const Step<T> step{gamma.scalar * weight_};
    const auto replace = [&](View<T> values) { barrier_.do_prox<T>(values, step, values); };
    const auto derivative = [&](View<const T> values, View<const T> along, View<T> rates) {
      barrier_.do_prox_jvp(values, along, step, rates);
    };
    derivatives_.in<T>().of_eigenvalues(spectral::matrix_of(shift(x, step.scalar)),
                                        spectral::matrix_of(v), {replace, derivative, name()},
                                        spectral::matrix_of(out));
  }

 private:
  [[nodiscard]] Parameter symmetrized(const Parameter& S) const {
    const Shape& shape = S.shape();
    if (shape.rank() != 2 || shape[0] != shape[1])
      fail(name(), "S must be a square matrix, got shape ", shape);
    kFinite.check(name(), "S", S);
    std::vector values(S.values().begin(), S.values().end());
    const linalg::MatrixView<double> matrix{values.data(), shape[0], shape[0]};
    // To single precision, in which S may have been computed.
    const double rounding = 16 * kEpsilon<float> * linalg::largest_magnitude<double>(matrix);
    if (const double gap = linalg::asymmetry<double>(matrix); gap > rounding)
      fail(name(), "S must be symmetric, but differs from its transpose by ", gap);
    linalg::symmetrize(matrix, matrix);
    return {shape, std::move(values)};
  }

  /// Returns whether x is in the domain.
  template <class T>
  bool factorize(View<const T> x, double slack) const {
    const auto matrix = spectral::matrix_of(x);
    return spectral::is_symmetric(matrix, slack, name()) && factors_.in<T>().compute(matrix);
  }

  template <class T>
  void require_in_domain(View<const T> x) const {
    if (!factorize(x, 0))
      fail(name(), "x must be symmetric and positive definite to have derivatives");
  }

  template <class T>
  double trace_with(View<const T> x) const {
    return sum_of(x, [](auto v, auto s) { return v * s; }, S_);
  }

  /// weight (S − X⁻¹), for the X that was factorized.
  template <class T>
  void write_gradient(View<T> out) const {
    factors_.in<T>().write_inverse(spectral::matrix_of(out));
    transform(out, [w = weight_](auto inverse, auto s) { return (s - inverse) * w; }, out, S_);
  }

  template <class T>
  View<T> shift(View<const T> x, double step) const {
    const View<T> shifted(scratch_.take<T>(x.size), x);
    transform(shifted, [step](auto v, auto s) { return multiply_add(s, -step, v); }, x, S_);
    return shifted;
  }

  /// The prox of −step log det at X − step S. Returns −log det there.
  template <class T>
  double barrier_prox(View<const T> x, double step, View<T> out) const {
    const View<T> shifted = shift(x, step);
    double value = 0;
    const auto replace = [&](View<T> values) {
      value = prox_of<T>(barrier_, values, {step}, values, true);
    };
    maps_.in<T>().apply(spectral::matrix_of(shifted), {{}, false, replace, name()},
                        spectral::matrix_of(out));
    return value;
  }

  Parameter S_;
  double weight_;
  NegLog barrier_;
  spectral::PerPrecision<linalg::Cholesky> factors_;
  spectral::PerPrecision<spectral::EigenvalueMap> maps_;
  spectral::PerPrecision<spectral::SpectralDerivative> derivatives_;
  Workspace scratch_;
};

}  // namespace proxbase
