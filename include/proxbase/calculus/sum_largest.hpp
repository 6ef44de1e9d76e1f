#pragma once

#include "proxbase/calculus/detail/conjugate/capped_simplex.hpp"
#include "proxbase/calculus/detail/constrained/on_hyperplane.hpp"

namespace proxbase {

/// lam times the sum of the k largest entries, with their signs; of all, if there are fewer.
///
/// Its prox lowers the largest entries, each by at most γ lam and by k γ lam together. k, lam ≥ 0.
class SumLargest : public Function<SumLargest> {
 public:
  explicit SumLargest(Index k, double lam = 1)
      : Function("SumLargest", {.proximable = true,
                                .convex = true,
                                .permutation_invariant = true,
                                .homogeneous = true,
                                .nondecreasing = true,
                                .submodular = true,
                                .warm_started = true,
                                .may_throw = true,
                                .differentiable_prox = true,
                                .cost = 6}),
        k_(k),
        lam_(require("lam", lam, kNonnegative)),
        cap_(0.0, 1.0),
        search_(*OnHyperplane<IndBox>::of(cap_, IndHyperplane(1.0, static_cast<double>(k)))) {
    if (k < 0) fail(name(), "k must not be negative, got ", k);
  }

  [[nodiscard]] Index k() const { return k_; }
  [[nodiscard]] double lam() const { return lam_; }

  template <class T>
  double do_value(View<const T> x, double /*slack*/) const {
    const auto count = static_cast<double>(std::min(k_, x.size));
    return weigh(lam_, CappedSimplex{0, 1, count, count}.support(x, workspace_));
  }

  /// The function is the support function of a capped simplex, so this is Moreau's identity.
  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    const double drop = gamma.scalar * lam_;
    if (is_linear(x)) return transform(out, std::minus<>(), x, k_ > 0 ? drop : 0);
    const View<T> shares = scaled(x, drop);
    search_.prox<T>(*this, cap_, shares, {}, shares);
    combine<T>(out, 1, x, -drop, shares);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    if (is_linear(x)) return assign(out, v);
    search_.prox_jvp<T>(*this, cap_, scaled(x, gamma.scalar * lam_), v, {}, out);
    combine<T>(out, 1, v, -1, out);
  }

 private:
  [[nodiscard]] bool is_linear(const Entries& x) const {
    return k_ == 0 || k_ >= x.size || lam_ == 0;
  }

  template <class T>
  View<T> scaled(const View<const T>& x, double drop) const {
    const View<T> result(workspace_.take<T>(x.size), x);
    transform(result, std::divides<>(), x, drop);
    return result;
  }

  Index k_;
  double lam_;
  IndBox cap_;
  OnHyperplane<IndBox> search_;
  Workspace workspace_;
};

}  // namespace proxbase
