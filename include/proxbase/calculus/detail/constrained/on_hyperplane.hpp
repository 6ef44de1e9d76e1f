#pragma once

#include "proxbase/calculus/detail/constrained/multiplier_search.hpp"
#include "proxbase/calculus/detail/constrained/on_box.hpp"
#include "proxbase/separable/norm_l1.hpp"
#include "proxbase/sets/ind_simplex.hpp"
#include "proxbase/sets/slab.hpp"

namespace proxbase {

/// A convex separable f on a hyperplane, a halfspace or a simplex. The prox is that of f at a point
/// moved along the normal, by a multiplier that a search finds.
template <FunctionType F>
class OnHyperplane {
 public:
  template <FunctionType C>
  static std::optional<OnHyperplane> of(const F& f, const C& set) {
    if (!f.is_separable() || !f.is_convex()) return std::nullopt;
    if (const auto* const plane = as<IndHyperplane>(set))
      return OnHyperplane(plane->geometry(), std::nullopt);
    if (const auto* const half = as<IndHalfspace>(set))
      return OnHyperplane(half->geometry(), std::nullopt);
    if (const auto* const simplex = as<IndSimplex>(set)) {
      const SlabGeometry total("IndSimplex", 1.0, simplex->equality() ? simplex->r() : -kInfinity,
                               simplex->r());
      return OnHyperplane(total, OnBox<F>(IndBox(0.0, kInfinity)));
    }
    return std::nullopt;
  }

  [[nodiscard]] const SlabGeometry& slab() const { return slab_; }
  /// The orthant of a simplex.
  [[nodiscard]] const std::optional<OnBox<F>>& orthant() const { return orthant_; }

  template <class T>
  void prox(const Description& owner, const F& f, const Input<T>& x, Step<T> gamma,
            const View<T>& out) const {
    at_multiplier<T>(
        owner, f, {x, gamma}, out,
        [&](const Lagrangian<T>& lagrangian, const Points<T>& at, const Bracket& found) {
          lagrangian.write(at, found.low.at, found.high.at, found.share(), out);
        });
  }

  template <class T>
  void prox_jvp(const Description& owner, const F& f, const Input<T>& x, const Input<T>& v,
                Step<T> gamma, const View<T>& out) const {
    at_multiplier<T>(
        owner, f, {x, gamma}, out,
        [&](const Lagrangian<T>& lagrangian, const Points<T>& at, const Bracket& found) {
          lagrangian.write_derivative(at, found.root(),
                                      slab_.lower() == slab_.upper() || found.root() > 0, v, out);
        });
  }

 private:
  template <class T>
  using Finish = FunctionRef<void(const Lagrangian<T>&, const Points<T>&, const Bracket&)>;

  template <class T>
  void at_multiplier(const Description& owner, const F& f, const Points<T>& points,
                     const View<T>& out, Finish<T> finish) const {
    const View<const T>& x = points.x;
    const Step<T> gamma = points.gamma;
    if (x.size == 0) {
      if (slab_.lower() > 0 || slab_.upper() < 0)
        fail(owner.name(), "the set is empty: x has no entries");
      return;
    }
    const auto prox = [&](View<const T> in, Step<T> step, View<T> to) {
      orthant_ ? orthant_->template prox<T>(f, in, step, to) : f.do_prox(in, step, to);
    };
    const auto jvp = [&](View<const T> in, View<const T> v, Step<T> step, View<T> to) {
      orthant_ ? orthant_->template prox_jvp<T>(f, in, v, step, to)
               : f.do_prox_jvp(in, v, step, to);
    };
    // Only a warm search asks for derivatives, and what they allocate must be there by then.
    if (!memory_.last->exists && f.traits().differentiable_prox && !f.traits().calls_back)
      jvp(x.part(0, 0), x.part(0, 0), gamma, out.part(0, 0));
    const double longest =
        gamma.is_scalar() ? gamma.rounded() : largest(gamma.entries, x.size, Signed());
    const Lagrangian<T> general(f.traits(), prox, jvp, slab_.a(), 1 / longest / slab_.scale(),
                                workspace_);
    const auto solve = [&](const Lagrangian<T>& lagrangian) {
      solve_with(owner, f, lagrangian, points, 1 / longest / slab_.scale(), out, finish);
    };

    // The capped simplex and the zero-sum lasso are common enough to deserve loops of their own.
    const bool uniform =
        gamma.is_scalar() && slab_.a().is_uniform() && f.is_permutation_invariant();
    const auto* const box = as<IndBox>(f);
    const auto* const lasso = as<NormL1>(f);
    if (uniform && box) {
      const double lower = orthant_ ? max(box->lower().scalar(), 0) : box->lower().scalar();
      const auto clip = [lower, upper = box->upper().scalar()](Pack<T> v) {
        return BoxRule().prox<Pack<T>>(v, 1, lower, upper);
      };
      solve(UniformLagrangian<T, decltype(clip)>(general, clip));
    } else if (uniform && lasso && !orthant_) {
      const auto shrunk = [rule = lasso->rule(), longest,
                           weight = lasso->weights_in_use().scalar()](Pack<T> v) {
        return rule.template prox<Pack<T>>(v, longest, weight);
      };
      solve(UniformLagrangian<T, decltype(shrunk)>(general, shrunk));
    } else {
      solve(general);
    }
  }

  OnHyperplane(SlabGeometry slab, std::optional<OnBox<F>> orthant)
      : slab_(std::move(slab)), orthant_(std::move(orthant)) {}

  template <class T>
  void solve_with(const Description& owner, const F& f, const Lagrangian<T>& lagrangian,
                  const Points<T>& points, double unit, const View<T>& out, Finish<T> finish,
                  bool may_recenter = true) const {
    const MultiplierSearch<T> search(
        lagrangian, points, {slab_.upper(), slab_.lower() == slab_.upper(), slab_.scale(), unit},
        memory_);
    const Bracket found = search.solve(!f.traits().calls_back);
    if (std::isnan(found.low.value)) return void(fill_nan(out));
    if (search.proves_empty(found)) {
      const double size = norm_linf<T>(points.x);
      if (size == kInfinity)
        fail(owner.name(), "x must be finite where the constraint depends on it");
      if (may_recenter && size > abs(found.low.at) / 4 && slab_.lower() == slab_.upper())
        return solve_with(owner, f, lagrangian, recentered(points, unit), unit, out, finish, false);
      fail(owner.name(), "the set is empty: on the domain of f, ⟨a, x⟩ comes no nearer to ",
           slab_.upper(), " than ", found.low.value + slab_.upper());
    }
    finish(lagrangian, points, found);
  }

  /// A move along the normal does not change the prox. This one takes the largest entry to zero,
  /// for an x so large, as when it is masked by the lowest number, that no multiplier reaches it.
  template <class T>
  Points<T> recentered(const Points<T>& points, double unit) const {
    const View<const T>& x = points.x;
    const auto direction = [&](Index i) {
      return points.gamma[i] * slab_.a().at(x.flat_index(i), x.shape()) * unit;
    };
    const Index top = std::ranges::max_element(x, {}, Magnitude()) - x.begin();
    const View<T> moved(recentered_.take<T>(x.size), x);
    for (Index i = 0; i < x.size; ++i)
      moved[i] = static_cast<T>(x[i] - x[top] * (direction(i) / direction(top)));
    return direction(top) == 0 ? points : Points<T>{moved, points.gamma};
  }

  SlabGeometry slab_;
  std::optional<OnBox<F>> orthant_;
  MultiplierMemory memory_;
  Workspace workspace_;
  Workspace recentered_;
};

}  // namespace proxbase
