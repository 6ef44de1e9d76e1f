#pragma once

#include <tuple>

#include "proxbase/core/plus_constant.hpp"
#include "proxbase/separable/framed_terms.hpp"

namespace proxbase {

/// The function Σᵢ rule(xᵢ, fields[i]...), for a ScalarRule and its array parameters.
template <class Derived, class Rule, class... Fields>
class Separable : public Function<Derived> {
  static constexpr bool kSloped = Terms<Rule, Fields...>::kSloped;
  static constexpr bool kCurved = Terms<Rule, Fields...>::kCurved;
  static constexpr bool kCostly = requires { Rule::kCost; };

 public:
  [[nodiscard]] const Rule& rule() const { return terms_.rule; }

  template <class T>
  PROXBASE_INLINE double do_value(View<const T> x, double slack) const {
    const double value = terms_.value(x, slack);
    return value < kInfinity ? value : this->self().value_again(x, slack, value);
  }

  /// A second look at a value that is not finite. A parameter beyond the range of single precision
  /// is infinite there, and gives NaN where it meets a zero.
  template <class T>
  PROXBASE_NOINLINE double value_again(const View<const T>& x, double slack, double value) const {
    if constexpr (std::same_as<T, float>) {
      const auto of_block = [&](View<const double> wide) { return terms_.value(wide, slack); };
      if (std::isnan(value)) return terms_.in_double(x, of_block);
    }
    return value;
  }

  template <class T>
  PROXBASE_INLINE double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out,
                                     bool with_value) const {
    if (with_value) return evaluated_prox<T>(x, gamma, out);
    terms_.prox(x, gamma, out);
    return 0;
  }

  /// See `run_short`. A costly rule would gain nothing, and an amended value must be asked for.
  template <Oracle O, class T>
    requires(!kCostly && (Field<Fields> && ...) &&
             (O == Oracle::Value || O == Oracle::Prox || (O == Oracle::Gradient && kSloped)))
  PROXBASE_FLATTEN double on_short_vector(const T* x, Index n, double gamma, T* out) const {
    const auto run = [&](auto... values) {
      return terms_.template on_short_vector<O>(x, n, gamma, out, values...);
    };
    double value = kNaN;
    if constexpr (O != Oracle::Value || rule_has_value()) {
      if (terms_.is_uniform()) {
        value =
            std::apply([&](const auto&... each) { return run(each.scalar()...); }, terms_.fields);
      } else if constexpr (sizeof...(Fields) == 1) {
        if (const T* const values = field<0>().template in_place<T>({&kShortLayouts[n], n}))
          value = run(values);
      }
    }
    return value < kInfinity ? value : run_short_apart<O>(this->self(), x, n, gamma, out);
  }

  /// Only for parameters that are numbers: arrays of them would leave little to gain.
  [[nodiscard]] std::optional<FramedLoop> do_framed_loop() const {
    if (!terms_.is_uniform()) return std::nullopt;
    // Beside a costly value one more pass does not show.
    return framed_loop < rule_has_value() && !kCostly > (terms_);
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
    // The elementary functions of a costly rule round otherwise on a number than on a pack.
    if constexpr (requires { Rule::kCost; })
      return Kernels<Derived>::do_prox_entry(v, i, shape, gamma);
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
    if constexpr (kCostly) all.cost = Rule::kCost;
    // A sweep cuts its own blocks, but starts threads only where a cheap formula would need them.
    all.cuts_blocks = !kCostly;
    all.sloped = kSloped;
    all.differentiable_prox = kCurved;
    all.permutation_invariant = terms_.is_uniform();
  }

  [[nodiscard]] const Terms<Rule, Fields...>& terms() const { return terms_; }

  template <std::size_t I>
  [[nodiscard]] const auto& field() const {
    return std::get<I>(terms_.fields);
  }

 private:
  /// False for a function that amends the value of its rule.
  static constexpr bool rule_has_value() {
    return std::same_as<decltype(&Derived::template do_value<double>),
                        decltype(&Separable::do_value<double>)>;
  }

  template <class T>
  double evaluated_prox(const Input<T>& x, Step<T> gamma, const View<T>& out) const {
    const double value = terms_.value_and_prox(x, gamma, out);
    return value < kInfinity ? value : this->self().template value_again<T>(out, 0, value);
  }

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
  }
};

/// lam times weighted terms that are least at zero, where they are 0. An infinite weight pins its
/// entry there. The rule may take `More` parameters after the weights.
template <class Derived, class Rule, class... More>
class Penalty : public Separable<Derived, Rule, Parameter, More...> {
  using Base = Separable<Derived, Rule, Parameter, More...>;

 public:
  static constexpr bool kOmitsNothing = true;

  [[nodiscard]] double lam() const
    requires requires(Rule rule) { rule.lam; }
  {
    return this->rule().lam;
  }
  [[nodiscard]] const Parameter& weights() const { return given_weights_; }
  /// What the rule gets.
  [[nodiscard]] const Parameter& weights_in_use() const { return this->template field<0>(); }

  /// The rule's own formula gives ∞ · 0 at a pinned entry.
  template <class T>
  double value_again(const View<const T>& x, double slack, double /*value*/) const {
    return this->terms().penalty_value(x, slack);
  }

  [[nodiscard]] double do_value_entry(double v, Index i, const Shape& shape) const {
    const auto at_entry = [&](const auto&... each) {
      return term::penalty_value(this->rule(), 0, v, each.at(i, shape)...);
    };
    return std::apply(at_entry, this->terms().fields);
  }

  [[nodiscard]] Derived do_restrict(const Entries& kept) const {
    Derived restricted = Base::do_restrict(kept);
    static_cast<Penalty&>(restricted).given_weights_ = given_weights_.take(kept);
    return restricted;
  }

 protected:
  /// `lam` is the factor of the weights, which `Derived` checks.
  Penalty(std::string_view name, const Traits& traits, const Rule& rule, double lam,
          const Parameter& weights, const More&... more)
      : Base(name, traits, rule, weights_at_level(lam, weights.otherwise(1)), more...),
        given_weights_(this->require("weights", weights.otherwise(1), kNonnegativeOrInfinite)) {
    this->declared_traits().preserves_zeros = true;
  }

  /// A penalty on the magnitudes of the entries, of the rule's `lam`.
  Penalty(std::string_view name, const Traits& traits, const Rule& rule, const Parameter& weights)
      : Penalty(name, traits, rule, rule.lam, weights) {
    this->require("lam", lam(), kNonnegative);
    this->declared_traits().sign_invariant = true;
  }

 private:
  Parameter given_weights_;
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
