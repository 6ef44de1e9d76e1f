#pragma once

#include "proxbase/calculus/wrapper.hpp"
#include "proxbase/groups/group_norm_l2.hpp"
#include "proxbase/sets/ind_ball_l0.hpp"
#include "proxbase/sets/ind_ball_l2.hpp"
#include "proxbase/sets/ind_sphere_l2.hpp"

namespace proxbase {

/// A norm or a cone on an ℓ2 ball or sphere. The prox is that of f, scaled onto it.
template <FunctionType F>
class OnBall {
 public:
  template <FunctionType C>
  static std::optional<OnBall> of(const F& f, const C& set) {
    const bool is_norm_or_cone =
        f.is_proximable() && f.is_homogeneous() && (f.is_convex() || f.is_indicator());
    if (const auto* const ball = as<IndBallL2>(set); ball && is_norm_or_cone)
      return OnBall(ball->r(), false);
    const auto* const sphere = as<IndSphereL2>(set);
    const auto* const sparse = as<IndBallL0>(f);
    if (!sphere || !(as<NormL1>(f) || as<GroupNormL2>(f) || sparse)) return std::nullopt;
    if (sparse && sparse->s() == 0 && sparse->diagonal())
      fail("Constrained", "the set is empty: the sphere holds no point with s = 0");
    return OnBall(sphere->r(), true);
  }

  template <class T>
  double prox(const Description& owner, const F& f, const Input<T>& x, Step<T> gamma,
              const View<T>& out, bool with_value) const {
    if (is_sphere_ && x.size == 0) fail(owner.name(), "the set is empty: x has no entries");
    // On the sphere x is needed again if its prox is zero.
    const View<T> shrunk = is_sphere_ ? View<T>(shrunk_.take<T>(x.size), x) : out;
    const double value = prox_of<T>(f, x, gamma, shrunk, with_value);
    const double length = norm_l2<T>(shrunk);
    if (!std::isfinite(length)) return fill_nan(out);
    if (!is_sphere_ && length <= r_) return value;
    if (length > 0) {
      rescale<T>(shrunk, length, r_, out);
      return value / length * r_;
    }
    keep_best_coordinate<T>(f, x, gamma.scalar, shrunk);
    if (norm_linf<T>(shrunk) == 0)
      fail(owner.name(), "the set is empty: every entry is pinned at 0");
    rescale<T>(shrunk, norm_l2<T>(shrunk), r_, out);
    return with_value ? f.template do_value<T>(out, 0) : 0;
  }

  template <class T>
  void prox_jvp(const F& f, const Input<T>& x, const Input<T>& v, Step<T> gamma,
                const View<T>& out) const {
    const View<T> shrunk(shrunk_.take<T>(x.size), x);
    f.do_prox(x, gamma, shrunk);
    f.do_prox_jvp(x, v, gamma, out);
    const double length = norm_l2<T>(shrunk);
    if (length > 0 && (is_sphere_ || length > r_))
      return radial_derivative<T>(shrunk, out, length, r_ / length, 0, out);
    if (!is_sphere_ || !f.coordinate_groups()) return;
    // Only the direction of the one group that is kept moves.
    keep_best_coordinate<T>(f, x, gamma.scalar, shrunk);
    keep_on_support<T>(shrunk, v, out);
    radial_derivative<T>(shrunk, out, norm_l2<T>(shrunk), r_ / norm_l2<T>(shrunk), 0, out);
  }

 private:
  OnBall(double r, bool is_sphere) : r_(r), is_sphere_(is_sphere) {}

  /// Writes the direction of the coordinate that is nearest to leaving zero, or zeros if none can.
  template <class T>
  void keep_best_coordinate(const F& f, const Input<T>& x, double gamma, const View<T>& out) const {
    const Layout& layout = *x.layout;
    const Groups single(1);
    const Groups& groups = f.coordinate_groups() ? *f.coordinate_groups() : single;
    const auto place = [&](Index j) { return layout.position(groups.member(j)); };
    const Index count = groups.count(x.size);
    // The violation at a zero gradient is minus the level that a coordinate must pass.
    T* const violations = margins_.take<T>(x.size + count);
    std::ranges::fill(out, 0);
    std::fill_n(violations, count, 0);
    if (!f.is_indicator()) f.template do_kkt_violation<T>(out, violations);
    Index best = -1;
    double best_size = 0;
    double best_level = kInfinity;
    for (Index k = 0; k < count; ++k) {
      double size = 0;
      for (Index j = groups.start(k); j < groups.start(k + 1); ++j)
        size = std::hypot(size, static_cast<double>(x[place(j)]));
      const double level = -violations[f.coordinate_groups() ? k : layout.position(k)];
      // Sizes are compared with sizes: beside a high level, they would be lost in rounding.
      if (groups.size(k) > 0 && size - best_size > gamma * (level - best_level))
        std::tie(best, best_size, best_level) = std::tuple(k, size, level);
    }
    if (!groups.covers(x.size) && best_size < gamma * best_level) {
      // An entry in no group costs nothing.
      for (Index j = 0; j < groups.start(groups.count(x.size)); ++j) out[place(j)] = 1;
      Index free = 0;
      while (out[layout.position(free)] != 0) ++free;
      std::ranges::fill(out, 0);
      out[layout.position(free)] = 1;
      return;
    }
    if (best < 0) return;
    for (Index j = groups.start(best); j < groups.start(best + 1); ++j) out[place(j)] = x[place(j)];
    if (norm_linf<T>(out) == 0) out[place(groups.start(best))] = 1;
  }

  double r_;
  bool is_sphere_;
  Workspace shrunk_;
  Workspace margins_;
};

}  // namespace proxbase
