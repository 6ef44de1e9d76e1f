#pragma once

#include "proxbase/algorithms/thresholding.hpp"
#include "proxbase/core/kernels.hpp"
#include "proxbase/simd/math.hpp"

namespace proxbase {

template <Real V>
struct Interval {
  V lower;
  V upper;
};

/// One term of a separable function: a small struct of numbers whose methods are templates over a
/// Real, written with `select` in place of branches, so that one formula serves a number and a pack
/// of either precision. After the arguments shown, each method gets the entry's value of each
/// array parameter. A NaN in x must come out as NaN.
///
///     V value(V x)                                 on the domain
///     V prox(V x, V gamma)                         or `Evaluated<V> value_and_prox(V x, V gamma)`
///     Interval<V> slopes(V x)                      optional: the derivatives from left and right
///     V curvature(V x)                             optional; or `kPiecewiseLinear` for 0
///     auto is_curved(V x)                          in its place, if it is `double curvature()` or
///     0 auto is_kink(V x)                            optional, if that is quicker than the slopes
///     Interval<V> domain(V x)                      optional; x is there for its type
///     auto contains(V x, double slack)             optional: an indicator's quicker test
///     double kCost                                 optional: Traits::cost, if it is well above 1
template <class Rule, class... Values>
concept ScalarRule = std::copyable<Rule> && requires(const Rule& rule, double x, Values... values) {
  { rule.value(x, values...) } -> std::same_as<double>;
};

/// What follows from a rule's methods, whichever of them it has.
namespace term {

template <class Rule, class V, class... Values>
concept Bounded = requires(const Rule& rule, V x, Values... values) { rule.domain(x, values...); };

template <class Rule, class V, class... Values>
concept Sloped = requires(const Rule& rule, V x, Values... values) { rule.slopes(x, values...); };

template <class Rule, class V, class... Values>
concept Curved = Sloped<Rule, V, Values...> &&
                 (Rule::kPiecewiseLinear || requires(const Rule& rule) { rule.curvature(); } ||
                  requires(const Rule& rule, V x, Values... values) { rule.curvature(x, values...); });

template <class Rule, Real V, class... Values>
Evaluated<V> value_and_prox(const Rule& rule, V x, V gamma, Values... values) {
  if constexpr (requires { rule.value_and_prox(x, gamma, values...); }) {
    return rule.value_and_prox(x, gamma, values...);
  } else {
    const V z = rule.prox(x, gamma, values...);
    return {rule.value(z, values...), z};
  }
}

template <class Rule, Real V, class... Values>
V prox(const Rule& rule, V x, V gamma, Values... values) {
  if constexpr (requires { rule.prox(x, gamma, values...); }) {
    return rule.prox(x, gamma, values...);
  } else {
    return rule.value_and_prox(x, gamma, values...).point;
  }
}

/// The interval with each end moved out by `slack` plus √ε of that end.
template <Real V>
Interval<V> widened(Interval<V> ends, double slack) {
  const auto tolerance = [slack](V end) { return abs(end) * std::sqrt(kEpsilon<V>) + slack; };
  return {ends.lower - tolerance(ends.lower), ends.upper + tolerance(ends.upper)};
}

/// Infinite off the widened domain.
template <class Rule, Real V, class... Values>
V value(const Rule& rule, double slack, V x, Values... values) {
  if constexpr (requires { rule.contains(x, slack, values...); }) {
    return select(rule.contains(x, slack, values...), 0, multiply_add(x, x, kInfinity));
  } else if constexpr (Bounded<Rule, V, Values...>) {
    const Interval<V> domain = rule.domain(x, values...);
    const auto [lower, upper] = widened(domain, slack);
    return select(x < lower || x > upper, kInfinity,
                  rule.value(clamp(x, domain.lower, domain.upper), values...));
  } else {
    return rule.value(x, values...);
  }
}

/// The same for a penalty that is 0 at 0 but may jump there, by its nature or by an infinite
/// weight. An entry within `slack` of zero counts as zero.
template <class Rule, Real V, class... Values>
V penalty_value(const Rule& rule, double slack, V x, Values... values) {
  return select(abs(x) <= slack, 0, value(rule, slack, x, values...));
}

/// The one-sided derivatives, infinite where a move would leave the domain or has yet to reach it.
template <class Rule, Real V, class... Values>
Interval<V> slopes(const Rule& rule, V x, Values... values) {
  auto [left, right] = rule.slopes(x, values...);
  if constexpr (Bounded<Rule, V, Values...>) {
    const auto [lower, upper] = rule.domain(x, values...);
    left = select(x <= lower, -kInfinity, select(x > upper, kInfinity, left));
    right = select(x >= upper, kInfinity, select(x < lower, -kInfinity, right));
  }
  return {select(is_nan(x), x, left), select(is_nan(x), x, right)};
}

template <class Rule, Real V, class... Values>
V curvature(const Rule& rule, V x, Values... values) {
  if constexpr (requires { rule.is_curved(x, values...); }) {
    return select(rule.is_curved(x, values...), V(rule.curvature()), 0) + zero_or_nan(x);
  } else if constexpr (requires { rule.curvature(x, values...); }) {
    return rule.curvature(x, values...) + zero_or_nan(x);
  } else {
    return zero_or_nan(x);
  }
}

/// The derivative of the prox, from the proximal point z: it rests on a kink, and elsewhere follows
/// x more slowly the more the term curves.
template <class Rule, Real V, class... Values>
V prox_derivative(const Rule& rule, V z, V gamma, Values... values) {
  const auto rests = [&] {
    if constexpr (requires { rule.is_kink(z, values...); }) {
      return rule.is_kink(z, values...);
    } else {
      const auto [left, right] = slopes(rule, z, values...);
      return left < right;
    }
  }();
  if constexpr (requires { rule.is_curved(z, values...); }) {
    // With one curvature, the division does not depend on the entry.
    const V rate =
        select(rule.is_curved(z, values...), 1 / multiply_add(gamma, rule.curvature(), 1), 1);
    return select(rests, 0, rate + zero_or_nan(z));
  } else if constexpr (requires { rule.curvature(z, values...); }) {
    return select(rests, 0, 1 / multiply_add(gamma, curvature(rule, z, values...), 1));
  } else {
    return select(rests, 0, zero_or_nan(z) + 1);
  }
}

}  // namespace term

/// x − p for a proximal point p of x, where an infinite entry that stayed has not moved.
template <Real V>
V displacement(V x, V p) {
  return select(x == p, 0, x - p);
}

/// The slope (x − p)/mu of a Moreau envelope cancels when x is large. But it is also a subgradient
/// at the proximal point p, so the nearest of those takes its place, if rounding explains the
/// difference.
template <Real V>
auto envelope_slope(V x, V p, double mu, V left, V right) {
  const V quotient = displacement(x, p) / mu;
  const V subgradient = clamp(quotient, left, right);
  const auto agrees = abs(subgradient - quotient) * mu <= 16 * kEpsilon<V> * (abs(x) + abs(p));
  return std::pair(select(agrees, subgradient, quotient), agrees);
}

/// The weights to compute with at the level `lam`. At 0 none matters, and an infinite one would
/// make the product NaN.
inline Parameter weights_at_level(double lam, const Parameter& weights) {
  return lam == 0 && weights.is_given() ? weights.map([](double) { return 1.0; }) : weights;
}

/// The slopes of a function with one kink, or with none if the two sides agree.
template <Real V>
Interval<V> slopes_around(V x, Like<V> kink, Like<V> before, Like<V> after) {
  return {select(x <= kink, before, after), select(x < kink, before, after)};
}

/// The slopes of p(|x|), given those of p at |x| towards zero and away from it.
template <Real V>
Interval<V> even_slopes(V x, Like<V> inward, Like<V> outward) {
  return {select(x > 0, inward, -outward), select(x < 0, -inward, outward)};
}

template <Real V>
Interval<V> even_slopes(V x, Like<V> slope) {
  return even_slopes(x, slope, slope);
}

}  // namespace proxbase
