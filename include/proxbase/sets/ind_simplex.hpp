#pragma once

#include "proxbase/algorithms/level_projection.hpp"
#include "proxbase/sets/ball.hpp"

namespace proxbase {

/// The indicator of the simplex, x ≥ 0 with Σ xᵢ = r, or with Σ xᵢ ≤ r if `equality` is false.
///
/// Its prox is max(x − τ, 0) for one level τ, found in linear time; an entry of −inf becomes 0. r ≥
/// 0.
class IndSimplex : public Ball<IndSimplex> {
 public:
  explicit IndSimplex(double r = 1, bool equality = true)
      : Ball("IndSimplex", {.convex = true, .nondecreasing = !equality, .many_steps = true}, r),
        equality_(equality) {}

  [[nodiscard]] bool equality() const { return equality_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    // One pass settles a point with no entry below the slack.
    double total = sum_of(x, [slack](auto v) { return select(v < -slack, kNaN, v); });
    double negative = 0;
    if (std::isnan(total)) {
      negative = sum_of(x, [slack](auto v) { return max(-v - slack, 0); });
      if (negative == kInfinity) return negative;
      total = sum_of(x, Signed());
    }
    return value_from<T>(total, negative, slack * static_cast<double>(x.size));
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                     bool /*with_value*/) const {
    if (x.size == 0) {
      if (equality_ && r() > 0)
        fail(name(), "the set is empty: x has no entries to add up to ", r());
      return 0;
    }
    return zero_or_nan(projection().apply<T>(x, gamma, out, workspace_.take<T>(x.size)));
  }

  [[nodiscard]] auto value_in_lanes(double slack) const {
    return [this, slack]<class T, Index Length>(const Bundle<T, Length>& x) {
      const Pack<T> negative = x.sum([slack](auto v) { return max(-v - slack, 0); });
      return value_from<T>(finite_or_nan(x.sum(Signed())), negative,
                           slack * static_cast<double>(x.length()));
    };
  }

  [[nodiscard]] auto prox_in_lanes(double /*gamma*/) const { return projection(); }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    projection().derivative<T>(x, v, gamma, out, workspace_.take<T>(x.size));
  }

 private:
  /// From the sum of the entries, and that of their parts below zero.
  template <class T, Real V>
  [[nodiscard]] V value_from(V total, V negative, double slack) const {
    const V excess = total - r();
    // The entries are measured against the point, since the radius may be a far bound.
    return indicator_of(negative - kMembership<T> * min(abs(total), r())) +
           within<T>(equality_ ? abs(excess) : excess, slack);
  }

  [[nodiscard]] LevelProjection<Signed> projection() const {
    return {r(), equality_ ? -kInfinity : 0};
  }

  bool equality_;
  Workspace workspace_;
};

}  // namespace proxbase
