#pragma once

#include <tuple>

#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// A ScalarRule with the array parameters that it takes: every loop of a separable function.
template <class Rule, class... Fields>
struct Terms {
  template <class>
  using Number = double;
  static_assert(ScalarRule<Rule, Number<Fields>...>);
  static constexpr bool kSloped = term::Sloped<Rule, double, Number<Fields>...>;
  static constexpr bool kCurved = term::Curved<Rule, double, Number<Fields>...>;

  Rule rule;
  std::tuple<Fields...> fields;

  [[nodiscard]] bool is_uniform() const {
    return std::apply([](const auto&... each) { return (each.is_uniform() && ...); }, fields);
  }

  template <class T>
  [[nodiscard]] PROXBASE_INLINE double value(const View<const T>& x, double slack) const {
    const auto op = [rule = rule, slack](auto... v) { return term::value(rule, slack, v...); };
    return with_numbers_or_fields([&](const auto&... each) { return sum_of(x, op, each...); });
  }

  /// The value by `term::penalty_value`, in double precision, where no finite weight overflows.
  template <class T>
  [[nodiscard]] PROXBASE_NOINLINE double penalty_value(const View<const T>& x, double slack) const {
    if constexpr (std::same_as<T, float>) {
      return in_double(x, [&](View<const double> wide) { return penalty_value(wide, slack); });
    } else {
      const auto op = [rule = rule, slack](auto... v) {
        return term::penalty_value(rule, slack, v...);
      };
      return std::apply([&](const auto&... each) { return sum_of(x, op, each...); }, fields);
    }
  }

  /// Adds up `visit` over the blocks of x, widened.
  static double in_double(const View<const float>& x,
                          FunctionRef<double(View<const double>)> visit) {
    return sum_blocks(x.size, 2, [&](Index first, Index count) {
      BlockBuffer<double> wide;
      std::copy_n(x.data + first, count, wide.data());
      return visit({wide.data(), x.part(first, count)});
    });
  }

  template <class T>
  PROXBASE_INLINE void prox(const View<const T>& x, Step<T> gamma, const View<T>& out) const {
    const auto op = [rule = rule](auto... v) { return term::prox(rule, v...); };
    if (gamma.is_scalar()) {
      with_numbers_or_fields(
          [&](const auto&... each) { transform(out, op, x, gamma.rounded(), each...); });
    } else {
      std::apply([&](const auto&... each) { transform(out, op, x, gamma.entries, each...); },
                 fields);
    }
  }

  template <class T>
  double value_and_prox(const View<const T>& x, Step<T> gamma, const View<T>& out) const {
    if (!gamma.is_scalar()) {
      prox(x, gamma, out);
      return value<T>(out, 0);
    }
    const auto op = [rule = rule](auto... v) { return term::value_and_prox(rule, v...); };
    return with_numbers_or_fields([&](const auto&... each) {
      return transform_and_sum(out, op, x, gamma.rounded(), each...);
    });
  }

  /// The value, prox or gradient of a short vector, given each field as a number or a pointer.
  template <Oracle O, class T>
  double on_short_vector(const T* x, Index n, double gamma, T* out, auto... values) const {
    if constexpr (O == Oracle::Value) {
      return sum_short<T>(
          n, [rule = rule](auto... v) { return term::value(rule, 0, v...); }, x, values...);
    } else if constexpr (O == Oracle::Prox) {
      transform_short(
          n, out, [rule = rule](auto... v) { return term::prox(rule, v...); }, x,
          Step<T>{gamma}.rounded(), values...);
    } else {
      transform_short(
          n, out, [rule = rule](auto... v) { return term::slopes(rule, v...).upper; }, x,
          values...);
    }
    return 0;
  }

  template <class T>
  void slope(const View<const T>& x, Side side, const View<T>& out) const {
    const auto op = [rule = rule, leftward = side == Side::Left](auto... v) {
      const auto [left, right] = term::slopes(rule, v...);
      // A plain condition would choose between the two in memory.
      return select(Pack<T>(leftward) > 0, left, right);
    };
    std::apply([&](const auto&... each) { transform(out, op, x, each...); }, fields);
  }

  template <class T>
  void kkt_violation(const View<const T>& g, const View<T>& out) const {
    const auto op = [rule = rule](auto gradient, auto... values) {
      const auto [left, right] = term::slopes(rule, Pack<T>(0), values...);
      return steepest_descent(gradient, left, right);
    };
    std::apply([&](const auto&... each) { transform(out, op, g, each...); }, fields);
  }

  template <class T>
  void curvature(const View<const T>& x, const View<T>& out) const {
    const auto op = [rule = rule](auto... v) { return term::curvature(rule, v...); };
    std::apply([&](const auto&... each) { transform(out, op, x, each...); }, fields);
  }

  template <class T>
  void prox_jvp(const View<const T>& x, const View<const T>& v, Step<T> gamma,
                const View<T>& out) const {
    const auto op = [rule = rule](auto direction, auto at, auto... rest) {
      return direction * term::prox_derivative(rule, term::prox(rule, at, rest...), rest...);
    };
    if (gamma.is_scalar() && is_uniform()) {
      std::apply(
          [&](const auto&... each) { transform(out, op, v, x, gamma.rounded(), each.scalar()...); },
          fields);
    } else {
      std::apply([&](const auto&... each) { transform(out, op, v, x, gamma, each...); }, fields);
    }
  }

 private:
  /// Passes numbers where it can, so that the rule's constants are computed outside the loop.
  template <class Use>
  auto with_numbers_or_fields(const Use& use) const {
    return std::apply(
        [&](const auto&... each) { return is_uniform() ? use(each.scalar()...) : use(each...); },
        fields);
  }
};

}  // namespace proxbase
