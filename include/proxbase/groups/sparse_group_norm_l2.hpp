#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/groups/radial.hpp"
#include "proxbase/separable/norm_l1.hpp"

namespace proxbase {

/// The sparse group lasso, Σₖ (lam1 ‖x[Gₖ]‖₁ + lam2 wₖ ‖x[Gₖ]‖₂).
///
/// Its prox soft-thresholds the entries and then the groups. Groups and weights are as in
/// GroupNormL2; indices in no group are free of both terms. lam1, lam2 ≥ 0.
class SparseGroupNormL2 : public Radial<SparseGroupNormL2, NormL1Rule> {
 public:
  SparseGroupNormL2(double lam1, double lam2, const Groups& groups, const Parameter& weights = {})
      : Radial("SparseGroupNormL2", {.convex = true, .homogeneous = true}, {lam2}, groups, weights),
        lasso_(require("lam1", lam1, kNonnegative)) {
    require("lam2", lam2, kNonnegative);
  }

  [[nodiscard]] double lam1() const { return lasso_.lam(); }
  [[nodiscard]] double lam2() const { return rule().lam; }

  template <class T>
  double batch_value(const Batch& batch, const T* in, double slack) const {
    return lasso_.do_value(batch.members(in, 0, batch.size), 0) +
           Radial::batch_value(batch, in, slack);
  }

  template <class T>
  double batch_prox(const Batch& batch, const T* in, Step<T> gamma, T* out, bool with_value) const {
    threshold(batch, in, gamma, out);
    const double group_value = Radial::batch_prox<T>(batch, out, gamma, out, with_value);
    return with_value ? group_value + lasso_.do_value<T>(batch.members(out, 0, batch.size), 0) : 0;
  }

  [[nodiscard]] auto group_prox_in_lanes() const {
    return [lam = lam1(), of_group = Radial::group_prox_in_lanes()]<class V>(auto& x, V step,
                                                                             V weight) {
      x.map([cut = step * lam](V v) { return shrink(v, cut); });
      const V value = of_group(x, step, weight);
      V magnitudes = 0;
      x.for_each([&](Index i) { magnitudes += abs(x[i]); });
      return multiply_add(magnitudes, lam, value);
    };
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    workspace_.take<T>(x.size);  // before the threads take their stretches of it
    Radial::do_prox_jvp(x, v, gamma, out);
  }

  template <class T>
  void batch_prox_jvp(const Batch& batch, const T* x, const T* v, Step<T> gamma, T* out) const {
    T* const shrunk = workspace_.take<T>(0) + batch.offset;
    threshold(batch, x, gamma, shrunk);
    const auto all = [&](auto* data) { return batch.members(data, 0, batch.size); };
    if (lam1() > 0) keep_on_support<T>(all(shrunk), all(v), all(out));
    Radial::batch_prox_jvp<T>(batch, shrunk, lam1() > 0 ? out : v, gamma, out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    const View<T> shrunk(workspace_.take<T>(g.size), g);
    lasso_.do_prox<T>(g, {1}, shrunk);
    Radial::do_kkt_violation<T>(shrunk, out);
  }

  template <class T>
  void do_group_descent(View<const T> x, View<const T> g, T* out) const {
    const View<T> least(workspace_.take<T>(g.size), g);
    const auto with_lasso = [lam = lam1()](auto slope, auto v) {
      return select(v == 0, shrink(slope, lam), slope + select(v > 0, lam, decltype(v)(-lam)));
    };
    transform(least, with_lasso, g, x);
    Radial::do_group_descent<T>(x, least, out);
  }

 private:
  template <class T>
  void threshold(const Batch& batch, const T* in, Step<T> gamma, T* out) const {
    const Index together = gamma.is_scalar() ? batch.size : 1;
    for (Index j = 0; j < batch.size; j += together)
      lasso_.do_prox<T>(batch.members(in, j, together), {gamma[j]},
                        batch.members(out, j, together));
  }

  NormL1 lasso_;
  Workspace workspace_;
};

}  // namespace proxbase
