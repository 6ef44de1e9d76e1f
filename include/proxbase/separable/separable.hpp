#pragma once

#include <tuple>

#include "proxbase/core/function.hpp"
#include "proxbase/separable/terms.hpp"

namespace proxbase {

/// The function Σᵢ rule(xᵢ, fields[i]...), for a ScalarRule and its array parameters.
template <class Derived, class Rule, class... Fields>
class Separable : public Function<Derived> {
  static constexpr bool kSloped = Terms<Rule, Fields...>::kSloped;
  static constexpr bool kCurved = Terms<Rule, Fields...>::kCurved;

 public:
  [[nodiscard]] const Rule& rule() const { return terms_.rule; }

  template <class T>
  PROXBASE_INLINE double do_value(View<const T> x, double slack) const {
    return terms_.value(x, slack);
  }

  template <class T>
  PROXBASE_INLINE void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    terms_.prox(x, gamma, out);
  }

  template <class T>
  double do_value_and_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    return terms_.value_and_prox(x, gamma, out);
  }

  template <class T>
  bool do_framed_prox(View<const T> x, const Frame& frame, double gamma, View<T> out) const {
    return terms_.framed_prox(x, frame, gamma, out);
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    if constexpr (kSloped) {
      terms_.slope(x, side, out);
    } else {
      this->lacks("slopes");
    }
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    if constexpr (kCurved) {
      terms_.curvature(x, out);
    } else {
      this->lacks("second derivative");
    }
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    if constexpr (kCurved) {
      terms_.prox_jvp(x, v, gamma, out);
    } else {
      this->lacks("prox_jvp");
    }
  }

  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    do_slope(x, Side::Right, out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    if constexpr (kSloped) {
      terms_.kkt_violation(g, View<T>(out, g));
    } else {
      this->lacks("slopes");
    }
  }

  void do_terms(View<const double> x, View<double> out) const {
    for (Index i = 0; i < x.size; ++i)
      out[i] = this->self().do_value_entry(x[i], x.flat_index(i), x.shape());
  }

  [[nodiscard]] double do_value_entry(double v, Index i, const Shape& shape) const {
    return std::apply(
        [&](const auto&... each) { return term::value(rule(), 0, v, each.at(i, shape)...); },
        terms_.fields);
  }

  [[nodiscard]] double do_prox_entry(double v, Index i, const Shape& shape, double gamma) const {
    return std::apply(
        [&](const auto&... each) { return term::prox(rule(), v, gamma, each.at(i, shape)...); },
        terms_.fields);
  }

  [[nodiscard]] Derived do_restrict(const Entries& kept) const {
    Derived restricted = this->self();
    Separable& base = restricted;
    std::apply([&](auto&... each) { ((each = each.take(kept)), ...); }, base.terms_.fields);
    base.declare_restricted(kept.size);
    base.declared_traits().permutation_invariant = base.terms_.is_uniform();
    return restricted;
  }

 protected:
  /// Adds to `traits` those that every separable function has.
  Separable(std::string_view name, const Traits& traits, const Rule& rule, const Fields&... fields)
      : Function<Derived>(name, traits), terms_{rule, {fields...}} {
    Traits& all = this->declared_traits();
    all.proximable = all.separable = all.many_steps = true;
    all.sloped = kSloped;
    all.differentiable_prox = kCurved;
    all.permutation_invariant = terms_.is_uniform();
  }

  template <std::size_t I>
  [[nodiscard]] const auto& field() const {
    return std::get<I>(terms_.fields);
  }

 private:
  Terms<Rule, Fields...> terms_;
};

/// A separable function whose last parameter is `weights`, 1 when left out.
template <class Derived, class Rule>
class Weighted : public Separable<Derived, Rule, Parameter> {
 public:
  [[nodiscard]] const Parameter& weights() const { return this->template field<0>(); }

 protected:
  Weighted(std::string_view name, const Traits& traits, const Rule& rule, const Parameter& weights)
      : Separable<Derived, Rule, Parameter>(name, traits, rule, weights.otherwise(1)) {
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
  Penalty(std::string_view name, const Traits& traits, const Rule& rule, const Parameter& weights)
      : Weighted<Derived, Rule>(name, traits, rule, weights) {
    this->require("lam", lam(), kNonnegative);
    this->declared_traits().sign_invariant = true;
  }
};

/// The separable function of your own ScalarRule, with the traits that you vouch for.
template <class Rule>
class SeparableFunction : public Separable<SeparableFunction<Rule>, Rule> {
 public:
  explicit SeparableFunction(const Rule& rule, const Traits& traits = {},
                             std::string_view name = "SeparableFunction")
      : Separable<SeparableFunction, Rule>(name, traits, rule) {}
};

}  // namespace proxbase
