#pragma once

#include "proxbase/core/any_function.hpp"
#include "proxbase/sets/ind_ball_l0.hpp"
#include "proxbase/sets/ind_simplex.hpp"

namespace proxbase {

/// The points of a simplex with at most s nonzero entries. The nearest is the projection of the s
/// largest signed entries (Kyrillidis, Becker, Cevher and Koch, 2013).
class SparseSimplex {
 public:
  template <FunctionType F, FunctionType C>
  static std::optional<SparseSimplex> of(const F& f, const C& set) {
    const auto* const sparse = as<IndBallL0>(f);
    const auto* const simplex = as<IndSimplex>(set);
    if (!sparse || !simplex || !f.is_permutation_invariant()) return std::nullopt;
    if (sparse->s() > 0) return SparseSimplex(sparse->s(), *simplex);
    if (simplex->equality() && simplex->r() > 0)
      fail("Constrained", "the set is empty: the simplex holds no point with s = 0");
    return SparseSimplex(1, IndSimplex(0));
  }

  template <class T>
  void prox(const Input<T>& x, const View<T>& out) const {
    simplex_.do_prox<T>(masked<T>(x), {}, out);
  }

  template <class T>
  void prox_jvp(const Input<T>& x, const Input<T>& v, const View<T>& out) const {
    simplex_.do_prox_jvp<T>(masked<T>(x), v, {}, out);
  }

 private:
  SparseSimplex(Index s, IndSimplex simplex) : s_(s), simplex_(std::move(simplex)) {}

  /// x with −∞, which the simplex takes to zero, in place of all but its s largest entries.
  template <class T>
  View<T> masked(const Input<T>& x) const {
    if (x.layout->symmetric) {
      fail("Constrained",
           "IndBallL0 counts one triangle of a symmetric iterate and a simplex "
           "both, so x must be an array");
    }
    const View<T> kept(masked_.take<T>(x.size), x);
    std::ranges::fill(kept, 1);
    if (keep_largest<T>(kept, x.data, Signed(), std::min(s_, x.size), kept, workspace_))
      transform(
          kept, [](auto keeps, auto v) { return select(keeps == 0, -kInfinity, v); }, kept, x);
    return kept;
  }

  Index s_;
  IndSimplex simplex_;
  Workspace masked_;
  Workspace workspace_;
};

}  // namespace proxbase
