#pragma once

#include "proxbase/calculus/detail/affine/affine.hpp"
#include "proxbase/separable/ind_box.hpp"
#include "proxbase/separable/mcp.hpp"
#include "proxbase/separable/norm_l0.hpp"
#include "proxbase/separable/scad.hpp"

namespace proxbase {

/// The bounds of C, if it is a box.
template <FunctionType C>
std::optional<IndBox> box_of(const C& set) {
  if (const auto* const box = as<IndBox>(set)) return *box;
  if (const auto* const ball = as<IndBallLinf>(set)) return IndBox(ball->lower(), ball->upper());
  if (as<IndNonnegative>(set)) return IndBox(0.0, kInfinity);
  return std::nullopt;
}

/// The box of the points in both.
inline IndBox intersection(const IndBox& a, const IndBox& b) {
  if (!broadcast(a.parameter_shape(), b.parameter_shape())) {
    fail("Constrained", "the bounds of one box, of shape ", a.parameter_shape(),
         ", must broadcast with those of the other, of shape ", b.parameter_shape());
  }
  return {zip([](double p, double q) { return max(p, q); }, a.lower(), b.lower()),
          zip([](double p, double q) { return min(p, q); }, a.upper(), b.upper())};
}

/// f without the shift that may be around it, and that shift.
template <FunctionType F>
std::pair<const F&, const Parameter&> unshifted(const F& f) {
  static const Parameter none = 0.0;
  if constexpr (std::same_as<F, AnyFunction>) {
    const auto* const affine = as<Affine<F>>(f);
    if (affine && affine->form().alpha == 1 && !affine->form().adds_terms())
      return {affine->core(), affine->form().b};
  }
  return {f, none};
}

/// The global minimizer on an interval, for a penalty whose scalar problem has its local minima at
/// x and at one shrunk point. Off the interval, those give way to its ends.
template <class Rule, Real V, class... Values>
V best_on_interval(const Rule& rule, V x, V gamma, V shrunk, V lower, V upper, Values... values) {
  const auto cost = [&](V z) {
    return multiply_add(gamma, rule.value(z, values...), (z - x) * (z - x) * 0.5);
  };
  const V free = rule.prox(x, gamma, values...);
  V best = clamp(free, lower, upper);
  V least = cost(best);
  for (const V candidate : {clamp(shrunk, lower, upper), clamp(x, lower, upper), lower, upper}) {
    const V other = cost(candidate);
    best = select(other < least || (other == least && abs(candidate) < abs(best)), candidate, best);
    least = min(least, other);
  }
  return select(free >= lower && free <= upper, free, best);
}

/// A separable f on a box, or a submodular one on a box of scalar bounds. Where f is convex, the
/// prox is that of f, clipped.
template <FunctionType F>
class OnBox {
 public:
  static bool takes(const F& f, const IndBox& box) {
    if (!f.is_separable()) return f.traits().submodular && box.is_permutation_invariant();
    const F& core = unshifted(f).first;
    return f.is_convex() || as<MCP>(core) || as<SCAD>(core) || as<NormL0>(core);
  }

  explicit OnBox(IndBox box) : box_(std::move(box)) {}

  [[nodiscard]] const IndBox& box() const { return box_; }

  template <class T>
  void prox(const F& f, const Input<T>& x, Step<T> gamma, const View<T>& out) const {
    if (f.is_convex()) {
      f.do_prox(x, gamma, out);
      box_.do_prox<T>(out, {}, out);
      return;
    }
    const auto [core, shift] = unshifted(f);
    // `shrunk` gives the local minimum of the penalty's scalar problem that is not x.
    const auto search = [&, &shift = shift](auto rule, auto shrunk, const auto&... weights) {
      const bool is_shifted = !AffineForm::is_zero(shift);
      const auto best = [=](auto v, auto step, auto lower, auto upper, auto b, auto... weight) {
        const auto from = v - b;
        const auto z = best_on_interval(rule, from, step, shrunk(from, step, weight...), lower - b,
                                        upper - b, weight...);
        if (!is_shifted) return z;
        return select(z == lower - b, lower,
                      select(z == upper - b, upper, clamp(z + b, lower, upper)));
      };
      transform(out, best, x, gamma, box_.lower(), box_.upper(), shift, weights...);
    };
    const auto zero = [](auto... /*any*/) { return Pack<T>(0); };
    if (const auto* const mcp = as<MCP>(core)) {
      search(mcp->rule(), zero, mcp->weights_in_use());
    } else if (const auto* const scad = as<SCAD>(core)) {
      const auto soft = [lam = scad->lam()](auto v, auto step, auto weight) {
        return shrink(v, step * (lam * weight));
      };
      search(scad->rule(), soft, scad->weights_in_use());
    } else if (const auto* const count = as<NormL0>(core)) {
      search(count->rule(), zero);
    }
  }

  /// Zero where the box holds the point, and elsewhere as for f. The prox of a submodular f mixes
  /// only equal entries, of which the box holds all or none.
  template <class T>
  void prox_jvp(const F& f, const Input<T>& x, const Input<T>& v, Step<T> gamma,
                const View<T>& out) const {
    const Temporary<T> space(workspace_, x.size);
    const View<T> passed(space.data(), x);
    if (!f.is_convex()) return jvp_off_the_prox(f, x, v, gamma, passed, out);
    f.do_prox(x, gamma, passed);
    transform(
        passed,
        [](auto z, auto along, auto lower, auto upper) {
          return select(z <= lower || z >= upper, 0, along);
        },
        passed, v, box_.lower(), box_.upper());
    f.template do_prox_jvp<T>(x, passed, gamma, out);
  }

  template <class T>
  void slope(const F& f, const Input<T>& x, Side side, const View<T>& out) const {
    const Temporary<T> walls(workspace_, x.size);
    box_.do_slope<T>(x, side, {walls.data(), x});
    f.do_slope(x, side, out);
    transform(
        out, [](auto slope, auto wall) { return select(wall == 0, slope, wall); }, out,
        walls.data());
  }

 private:
  /// The minimizer may not be the prox of f, but inside the box it is a stationary point all the
  /// same.
  template <class T>
  void jvp_off_the_prox(const F& f, const Input<T>& x, const Input<T>& v, Step<T> gamma,
                        const View<T>& z, const View<T>& out) const {
    prox<T>(f, x, gamma, z);
    f.template do_curvature<T>(z, out);
    const auto rate = [](auto at, auto curvature, auto along, auto step, auto lower, auto upper,
                         auto b) {
      return select(at == b || at <= lower || at >= upper, 0,
                    along / multiply_add(step, curvature, 1));
    };
    transform(out, rate, z, out, v, gamma, box_.lower(), box_.upper(), unshifted(f).second);
  }

  IndBox box_;
  Workspace workspace_;
};

}  // namespace proxbase
