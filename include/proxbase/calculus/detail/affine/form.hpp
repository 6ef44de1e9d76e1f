#pragma once

#include "proxbase/core/plus_constant.hpp"

namespace proxbase {

/// The numbers of
///
///     alpha · f(x − b) + ⟨c, x − anchor⟩ + (rho / 2) ‖x − center‖² + Σ e + d,
///
/// which keeps its shape when it is scaled, tilted, translated or regularized. The anchor and the
/// center are not multiplied out: near them, the terms would cancel.
struct AffineForm {
  double alpha = 1;
  Parameter b = 0.0;
  Parameter c = 0.0;
  Parameter anchor = 0.0;
  double rho = 0;
  Parameter center = 0.0;
  /// A constant for each entry, unlike d, which counts once.
  Parameter e = 0.0;
  double d = 0;
  /// Whether x is complex, so that the arrays above meet its pairs.
  bool is_complex = false;

  static bool is_zero(const Parameter& p) { return p.is_uniform() && p.scalar() == 0; }

  [[nodiscard]] bool is_shifted() const { return !is_zero(b); }
  [[nodiscard]] bool has_slope() const { return rho > 0 || !is_zero(c); }
  [[nodiscard]] bool adds_terms() const { return has_slope() || d != 0 || !is_zero(e); }
  [[nodiscard]] bool only_scales() const { return !is_shifted() && !adds_terms(); }
  [[nodiscard]] bool is_identity() const { return alpha == 1 && only_scales() && !is_complex; }

  /// How many of the parameters that move a prox are arrays.
  [[nodiscard]] int arrays() const {
    return int{!b.is_uniform()} + int{!c.is_uniform()} + int{!center.is_uniform()};
  }
  [[nodiscard]] bool is_uniform() const {
    return arrays() == 0 && anchor.is_uniform() && e.is_uniform();
  }

  /// The shape that its arrays broadcast to.
  [[nodiscard]] Shape shape() const {
    Shape all;
    for (const Parameter* p : {&b, &c, &anchor, &center, &e})
      all = broadcast(all, p->shape()).value();
    return is_complex ? without_pairs(all) : all;
  }

  /// Whether no number has overflowed, or for alpha vanished, as forms were combined.
  [[nodiscard]] bool is_in_range() const {
    return kPositive.holds(alpha) && std::isfinite(rho) && std::isfinite(d) &&
           std::ranges::all_of(std::array{&b, &c, &anchor, &center, &e},
                               [](const Parameter* p) { return p->all(kFinite.holds); });
  }

  [[nodiscard]] AffineForm scaled(double factor) const {
    const auto times = [factor](double v) { return factor * v; };
    return {factor * alpha, b,          fold(times, c), anchor, factor * rho, center,
            fold(times, e), factor * d, is_complex};
  }

  [[nodiscard]] AffineForm translated(const ComplexParameter& by) const {
    if (by.is_complex() && !is_complex) return for_complex().translated(by);
    const Parameter shift = adapted(by);
    const auto moved = [&](const Parameter& p) {
      return is_zero(p) ? fold(std::identity(), shift) : fold(std::plus<>(), p, shift);
    };
    return {alpha,     moved(b),
            c,         is_zero(c) ? 0.0 : moved(anchor),
            rho,       rho == 0 ? 0.0 : moved(center),
            e,         d,
            is_complex};
  }

  /// The steeper of the two linear terms keeps its anchor, so the constant that joins them is no
  /// larger than the terms themselves.
  [[nodiscard]] AffineForm tilted(const ComplexParameter& by, double constant) const {
    if (by.is_complex() && !is_complex) return for_complex().tilted(by, constant);
    const Parameter slope = adapted(by);
    AffineForm sum = *this;
    sum.c = is_zero(c) ? fold(std::identity(), slope) : fold(std::plus<>(), c, slope);
    sum.d += constant;
    if (is_zero(anchor)) return sum;
    sum.anchor =
        fold([](double own, double other, double at) { return abs(own) >= abs(other) ? at : 0; }, c,
             slope, anchor);
    sum.e = fold([](double own, double other, double at,
                    double rest) { return rest + at * (abs(own) >= abs(other) ? other : -own); },
                 c, slope, anchor, e);
    return sum;
  }

  /// Two squares are one about their weighted mean, plus a constant.
  [[nodiscard]] AffineForm regularized(double weight, const ComplexParameter& about) const {
    if (about.is_complex() && !is_complex) return for_complex().regularized(weight, about);
    const Parameter point = adapted(about);
    if (weight == 0) return *this;
    AffineForm sum = *this;
    sum.rho += weight;
    sum.center = fold(std::identity(), point);
    if (rho == 0) return sum;
    const double kept = rho / sum.rho;
    const double added = weight / sum.rho;
    sum.center = fold(
        [=](double own, double other) { return own == other ? own : kept * own + added * other; },
        center, point);
    sum.e =
        fold([=](double own, double other,
                 double rest) { return rest + kept * weight / 2 * (own - other) * (own - other); },
             center, point, e);
    return sum;
  }

  /// The same form of a complex x.
  [[nodiscard]] PROXBASE_NOINLINE AffineForm for_complex() const {
    AffineForm form = *this;
    if (std::exchange(form.is_complex, true)) return form;
    for (Parameter* p : {&form.b, &form.c, &form.anchor, &form.center, &form.e})
      *p = form.adapted(*p);
    return form;
  }

  /// A parameter as it meets the numbers of x.
  [[nodiscard]] Parameter adapted(const ComplexParameter& p) const {
    return is_complex ? p.pairs() : Parameter(p);
  }

  [[nodiscard]] AffineForm restricted(const Entries& kept) const {
    return {alpha, b.take(kept),      c.take(kept), anchor.take(kept),
            rho,   center.take(kept), e.take(kept), kept.share_of(d)};
  }

  /// The properties that the form has around f.
  [[nodiscard]] Traits properties_around(const Description& f) const {
    const auto nonpositive = [](const Parameter& p) {
      return p.all([](double v) { return v <= 0; });
    };
    const bool is_even = !is_shifted() && is_zero(c) && is_zero(center);
    const bool has_constant = d != 0 || !is_zero(e) || (!is_zero(c) && !is_zero(anchor));
    Traits kept = kept_by_a_constant(f);
    kept.indicator = f.is_indicator() && !adds_terms();
    kept.preserves_zeros = f.preserves_zeros() && is_even && !has_constant;
    kept.permutation_invariant &= is_uniform();
    kept.sign_invariant &= is_even;
    kept.of_singular_values &= is_even;
    kept.submodular &= b.is_uniform();
    kept.homogeneous = f.is_homogeneous() && !is_shifted() && rho == 0 && !has_constant;
    kept.nondecreasing &=
        nonpositive(b) && nonpositive(center) && c.all([](double v) { return v >= 0; });
    kept.folded_concave = f.traits().folded_concave && only_scales();
    kept.frees_ungrouped = f.traits().frees_ungrouped && !has_slope();
    kept.takes_nonzeros = f.traits().takes_nonzeros && only_scales();
    kept.mirrors = f.traits().mirrors;
    kept.cuts_blocks = true;
    return kept;
  }

  /// The value of all but the term in f. Where c is zero, an infinite entry adds nothing.
  template <class T>
  [[nodiscard]] double added_value(const View<const T>& x) const {
    const auto linear = [](auto v, auto slope, auto at) { return slope * (v - at); };
    const auto careful = [linear](auto v, auto slope, auto at) {
      return select(slope == 0, zero_or_nan(v), linear(v, slope, at));
    };
    const auto square = [](auto v, auto at) { return (v - at) * (v - at); };
    double value = 0;
    if (!is_zero(c)) {
      value = anchor.is_uniform() ? sum_of(x, linear, c, anchor.scalar()) : kNaN;
      if (std::isnan(value)) value = sum_of(x, careful, c, anchor);
    }
    value += x.share_of(d);
    if (rho > 0) value += rho / 2 * sum_of(x, square, center);
    if (e.is_uniform()) return value + e.scalar() * static_cast<double>(x.size);
    return value + sum_of(x, [](auto /*v*/, auto constant) { return constant; }, e);
  }

  /// Turns slopes of f at x − b into those of the form at x, which is read only if rho > 0.
  template <class T>
  void complete_slopes(const T* x, const View<T>& slopes) const {
    if (rho > 0) {
      const auto total = [alpha = alpha, rho = rho](auto inner, auto v, auto slope, auto at) {
        return multiply_add(inner, alpha, multiply_add(v - at, rho, slope));
      };
      transform(slopes, total, slopes, x, c, center);
    } else if (alpha != 1 || !is_zero(c)) {
      transform(
          slopes,
          [alpha = alpha](auto inner, auto slope) { return multiply_add(inner, alpha, slope); },
          slopes, c);
    }
  }

  /// The same for second derivatives, which are along v if there is one.
  template <class T>
  void complete_curvatures(const T* v, const View<T>& curvatures) const {
    const auto total = [alpha = alpha, rho = rho](auto inner, auto along) {
      return multiply_add(inner, alpha, along * rho);
    };
    v != nullptr&& rho > 0 ? transform(curvatures, total, curvatures, v)
                           : transform(curvatures, total, curvatures, 1.0);
  }

  /// Completing the square, the prox at x with the step gamma is b plus the prox of alpha · f, with
  /// the step `step`, at kept · (x − b) + pulled · (center − b) − step · c.
  template <Real V>
  struct Contraction {
    V kept;
    V pulled;
    V step;
  };

  /// The formulas are arranged to stay right when gamma · rho underflows or overflows.
  template <Real V>
  [[nodiscard]] static Contraction<V> contraction(V gamma, double rho) {
    if (rho == 0) return {1, 0, gamma};
    const V product = gamma * rho;
    const V kept = 1 / (1 + product);
    return {kept, select(product < 1, product * kept, 1 - kept),
            select(product < 1, gamma * kept, (1 - kept) / rho)};
  }

  /// `zip`, with a number for the result if it is the same everywhere.
  template <class Op, class... Parameters>
  static Parameter fold(Op op, const Parameters&... each) {
    if ((each.is_uniform() && ...)) return op(each.scalar()...);
    if constexpr (std::same_as<Op, std::identity>) return (each, ...);
    const Parameter all = zip(op, each...);
    return all.is_uniform() ? all.scalar() : all;
  }
};

}  // namespace proxbase
