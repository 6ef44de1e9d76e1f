#pragma once

#include "proxbase/ordered/ordered.hpp"
#include "proxbase/ordered/sorted_sum.hpp"
#include "proxbase/separable/norm_l1.hpp"

namespace proxbase {

/// The lasso that fuses all pairs of entries of a vector, lam1 Σ |xₖ| + lam2 Σₖ<ₗ |xₖ − xₗ|.
///
/// On a tuple (a, b) of two arrays of one shape it fuses each aᵢ with bᵢ. Its prox is exact.
/// lam1, lam2 ≥ 0.
class NormL1Fused : public Ordered<NormL1Fused> {
 public:
  NormL1Fused(double lam1, double lam2)
      : Ordered("NormL1Fused", {.permutation_invariant = true, .takes_tuples = true}),
        lasso_(require("lam1", lam1, kNonnegative)),
        lam2_(require("lam2", lam2, kNonnegative)) {}

  [[nodiscard]] double lam1() const { return lasso_.lam(); }
  [[nodiscard]] double lam2() const { return lam2_; }

  void check(const Layout& x) const {
    Ordered::check(x);
    if (x.parts.empty()) return;
    if (x.parts.size() != 2) fail(name(), "a tuple must hold two arrays, got ", x.parts.size());
    if (x.parts[0].shape != x.parts[1].shape) {
      fail(name(), "the two arrays must have one shape, got ", x.parts[0].shape, " and ",
           x.parts[1].shape);
    }
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const Index half = x.size / 2;
    double fusion = 0;
    if (holds_pairs(x)) {
      fusion = sum_of(x.part(0, half), [](auto a, auto b) { return abs(a - b); }, x.data + half);
    } else if (x.size > 0) {
      // The weights add up to zero, so any origin gives the sum; one among the entries avoids
      // cancellation.
      fusion = sorted_.value(x.data, x.size, Signed(), Balance{x.size}, x[0]);
    }
    return lasso_.do_value(x, slack) + weigh(lam2_, fusion);
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    const double pull = gamma.scalar * lam2_;
    if (holds_pairs(x)) {
      fuse_pairs(x.data, x.size / 2, pull, out.data);
      x.data = out.data;
    } else {
      x.data =
          sorted_.prox(x.data, x.size, Signed(), Balance{x.size}, bounded_pull(x, gamma.scalar));
    }
    lasso_.do_prox<T>(x, gamma, out);
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    assign(out, v);
    const T* const fused = sorted_.derivative(x.data, x.size, Signed(), Balance{x.size},
                                              bounded_pull(x, gamma.scalar), out.data);
    transform(
        out,
        [cut = gamma.scalar * lam1()](auto rate, auto at) {
          return select(abs(at) < cut, 0, rate);
        },
        out, fused);
  }

 private:
  /// How many more entries lie below the i-th smallest than above it.
  struct Balance {
    Index n;
    double operator()(Index i) const { return static_cast<double>(2 * i + 1 - n); }
  };

  /// A pull past the range of x fuses everything, and a larger one would only cancel.
  template <class T>
  [[nodiscard]] double bounded_pull(const View<const T>& x, double gamma) const {
    return min(gamma * lam2_, 2 * norm_linf<T>(x) / static_cast<double>(x.size));
  }

  static bool holds_pairs(const Entries& x) { return x.size == 2 || !x.layout->parts.empty(); }

  template <class T>
  PROXBASE_KERNEL static void fuse_pairs(const T* x, Index pairs, double pull, T* out) {
    for_each_pack<T>(pairs, [&](auto lanes) {
      const Pack<T> a = lanes.load(x);
      const Pack<T> b = lanes.load(x + pairs);
      const auto apart = abs(a - b) > 2 * pull;
      const Pack<T> move = with_sign_of(a - b, pull);
      lanes.store(out, select(apart, a - move, (a + b) * 0.5));
      lanes.store(out + pairs, select(apart, b + move, (a + b) * 0.5));
    });
  }

  NormL1 lasso_;
  double lam2_;
  SortedSum sorted_;
};

}  // namespace proxbase
