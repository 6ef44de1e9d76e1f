#pragma once

#include "proxbase/algorithms/total_variation.hpp"
#include "proxbase/ordered/ordered.hpp"

namespace proxbase {

/// The total variation of a vector, lam Σ wᵢ |xᵢ₊₁ − xᵢ|, with a weight for each difference.
///
/// Its prox is piecewise constant, exact, and takes linear time on any input. lam ≥ 0; a zero
/// weight lets a difference go free, and an infinite one fuses its entries.
class TotalVariation1D : public Ordered<TotalVariation1D> {
 public:
  explicit TotalVariation1D(double lam = 1, const Parameter& weights = {})
      : Ordered("TotalVariation1D", {.submodular = true}),
        lam_(require("lam", lam, kNonnegative)),
        weights_(kNonnegativeOrInfinite.check(name(), "weights", weights).otherwise(1)) {
    if (weights.shape().rank() > 1)
      fail(name(), "weights must be a vector, got shape ", weights.shape());
    if (weights.shape().rank() == 1) declare_shape({weights.shape().size() + 1});
  }

  [[nodiscard]] double lam() const { return lam_; }
  [[nodiscard]] const Parameter& weights() const { return weights_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const double total = sum_of_differences(
        x, [](auto step, auto weight) { return weigh(weight, abs(step)); }, weights_);
    if (std::isfinite(total)) return lam_ * total;
    // A weight may be infinite, if only in single precision, and costs nothing where it has fused.
    double exact = indicator_at_projection<T>(x);
    for (Index i = 0; i + 1 < x.size; ++i) {
      const double step = abs(static_cast<double>(x[i + 1]) - x[i]);
      if (!(step <= 2 * slack)) exact += weigh(weights_.at(i, {x.size - 1}), step);
    }
    return weigh(lam_, exact);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    if (is_zero()) return assign(out, x);
    if (!weights_.is_uniform())
      return solver_.solve(x.data, x.size, gamma.scalar * lam_, weights_.values().data(), out.data);

    solver_.solve(x.data, x.size, gamma.scalar * lam_ * weights_.scalar(), out.data);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    do_prox(x, gamma, out);
    // Equal neighbours are fused only if the difference between them has a weight.
    const auto is_weighted = [&](Index i) { return lam_ > 0 && weights_.at(i, {x.size - 1}) > 0; };
    for (Index first = 0, end = 1; first < x.size; first = end++) {
      end = weights_.is_uniform() && !is_zero() ? x.size : end;
      while (end < x.size && is_weighted(end - 1)) ++end;
      average_over_runs<T>(out.part(first, end - first), v.part(first, end - first));
    }
  }

 private:
  [[nodiscard]] bool is_zero() const {
    return lam_ == 0 || (weights_.is_uniform() && weights_.scalar() == 0);
  }

  double lam_;
  Parameter weights_;
  TotalVariationSolver solver_;
};

}  // namespace proxbase
