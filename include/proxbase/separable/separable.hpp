#pragma once

#include <tuple>

#include "proxbase/core/function.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// Σᵢ rule(xᵢ, fields[i]...): every loop of a separable function, over a ScalarRule and the array
/// parameters that it takes.
template <class Derived, class Rule, Field... Fields>
class Separable : public Function<Derived> {
  template <class>
  using Number = double;
  static_assert(ScalarRule<Rule, Number<Fields>...>);
  static constexpr bool kSloped = term::Sloped<Rule, double, Number<Fields>...>;

 public:
  [[nodiscard]] const Rule& rule() const { return rule_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const auto op = [rule = rule_, slack](auto... v) { return term::value(rule, slack, v...); };
    return with_fields([&](const auto&... fields) { return sum_of(x, op, fields...); });
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    const auto op = [rule = rule_](auto... v) { return term::prox(rule, v...); };
    if (gamma.is_scalar()) {
      with_fields([&](const auto&... fields) { transform(out, op, x, gamma.rounded(), fields...); });
    } else {
      with_any_fields([&](const auto&... fields) { transform(out, op, x, gamma.entries, fields...); });
    }
  }

  template <class T>
  double do_value_and_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    if (!gamma.is_scalar()) {
      do_prox(x, gamma, out);
      return do_value<T>(out, 0);
    }
    const auto op = [rule = rule_](auto... v) { return term::value_and_prox(rule, v...); };
    return with_fields([&](const auto&... fields) { return transform_and_sum(out, op, x, gamma.rounded(), fields...); });
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    if constexpr (kSloped) {
      const auto op = [rule = rule_, side](auto... v) {
        const auto [left, right] = term::slopes(rule, v...);
        return side == Side::Left ? left : right;
      };
      with_any_fields([&](const auto&... fields) { transform(out, op, x, fields...); });
    } else {
      this->lacks("slopes");
    }
  }

  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    do_slope(x, Side::Right, out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    if constexpr (kSloped) {
      const auto op = [rule = rule_](auto gradient, auto... values) {
        const auto [left, right] = term::slopes(rule, Pack<T>(0), values...);
        return steepest_descent(gradient, left, right);
      };
      with_any_fields([&](const auto&... fields) { transform(View<T>(out, g), op, g, fields...); });
    } else {
      this->lacks("slopes");
    }
  }

  [[nodiscard]] double do_value_entry(double v, Index i, const Shape& shape) const {
    return with_any_fields([&](const auto&... fields) { return term::value(rule_, 0, v, fields.at(i, shape)...); });
  }

  [[nodiscard]] double do_prox_entry(double v, Index i, const Shape& shape, double gamma) const {
    return with_any_fields([&](const auto&... fields) { return term::prox(rule_, v, gamma, fields.at(i, shape)...); });
  }

  [[nodiscard]] Derived do_restrict(const Entries& kept) const {
    Derived restricted = this->self();
    Separable& base = restricted;
    std::apply([&](auto&... fields) { ((fields = fields.take(kept)), ...); }, base.fields_);
    base.declare_restricted(kept.size);
    base.declared_traits().permutation_invariant = base.is_uniform();
    return restricted;
  }

 protected:
  /// Adds to `traits` those that every separable function has.
  Separable(std::string name, const Traits& traits, const Rule& rule, const Fields&... fields)
      : Function<Derived>(std::move(name), traits), rule_(rule), fields_(fields...) {
    Traits& all = this->declared_traits();
    all.proximable = all.separable = all.many_steps = true;
    all.permutation_invariant = is_uniform();
  }

  template <std::size_t I>
  [[nodiscard]] const auto& field() const {
    return std::get<I>(fields_);
  }

 private:
  [[nodiscard]] bool is_uniform() const {
    return with_any_fields([](const auto&... fields) { return (fields.is_uniform() && ...); });
  }

  template <class Use>
  auto with_any_fields(const Use& use) const {
    return std::apply(use, fields_);
  }

  /// Passes numbers where it can, so that the rule's constants are computed outside the loop.
  template <class Use>
  auto with_fields(const Use& use) const {
    return with_any_fields([&](const auto&... fields) { return is_uniform() ? use(fields.scalar()...) : use(fields...); });
  }

  Rule rule_;
  std::tuple<Fields...> fields_;
};

/// A separable function whose last parameter is `weights`, 1 when left out.
template <class Derived, class Rule>
class Weighted : public Separable<Derived, Rule, Parameter> {
 public:
  [[nodiscard]] const Parameter& weights() const { return this->template field<0>(); }

 protected:
  Weighted(std::string name, const Traits& traits, const Rule& rule, const Parameter& weights)
      : Separable<Derived, Rule, Parameter>(std::move(name), traits, rule, weights.otherwise(1)) {
    this->require("weights", this->weights(), kNonnegative);
    this->declared_traits().preserves_zeros = true;
  }
};

/// A weighted penalty on the magnitudes of the entries, of level `lam`.
template <class Derived, class Rule>
class Penalty : public Weighted<Derived, Rule> {
 public:
  [[nodiscard]] double lam() const { return this->rule().lam; }

 protected:
  Penalty(std::string name, const Traits& traits, const Rule& rule, const Parameter& weights)
      : Weighted<Derived, Rule>(std::move(name), traits, rule, weights) {
    this->require("lam", lam(), kNonnegative);
    this->declared_traits().sign_invariant = true;
  }
};

/// The separable function of your own ScalarRule, with the traits that you vouch for.
template <class Rule>
class SeparableFunction : public Separable<SeparableFunction<Rule>, Rule> {
 public:
  explicit SeparableFunction(const Rule& rule, const Traits& traits = {}, std::string name = "SeparableFunction")
      : Separable<SeparableFunction, Rule>(std::move(name), traits, rule) {}
};

}  // namespace proxbase
