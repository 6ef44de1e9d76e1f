#pragma once

#include "proxbase/separable/terms.hpp"

namespace proxbase {

namespace detail {

/// Runs the value, the prox or both of a rule inside a frame, with these numbers as its parameters.
template <bool HasValue, class T, class Rule, class... Numbers>
double run_in_frame(const Rule& rule, [[maybe_unused]] Oracle oracle, const Frame& frame,
                    const View<const T>& x, T* out, Numbers... numbers) {
  if constexpr (HasValue) {
    const auto plus_quadratic = [frame](auto value, auto t) {
      return multiply_add(t, multiply_add(t, frame.quadratic, frame.linear), value);
    };
    if (oracle == Oracle::Value) {
      const auto value = [=, b = frame.after.constant, slack = frame.slack](auto v, auto... rest) {
        return plus_quadratic(term::value(rule, slack, v - b, rest...), v - b);
      };
      return sum_of(x, value, numbers...);
    }
    if (oracle == Oracle::ValueAndProx) {
      const auto both = [=](auto v, auto... rest) {
        const auto [value, point] = term::value_and_prox(
            rule, multiply_add(v - frame.after.constant, frame.slope, frame.before.constant),
            rest...);
        return Evaluated<Pack<T>>{plus_quadratic(value, point), point + frame.after.constant};
      };
      return transform_and_sum(View<T>(out, x), both, x, frame.step, numbers...);
    }
  }
  const auto prox = [=](auto v, auto varying, auto... rest) {
    const auto offset = [&](Frame::Offset by) {
      return multiply_add(varying, by.rate, by.constant);
    };
    const auto after = offset(frame.after);
    return term::prox(rule, multiply_add(v - after, frame.slope, offset(frame.before)), rest...) +
           after;
  };
  // With a number in place of the array, the offsets are computed outside the loop.
  const auto run = [&](const auto& varying) {
    transform(View<T>(out, x), prox, x, varying, frame.step, numbers...);
  };
  frame.varying ? run(*frame.varying) : run(0.0);
  return 0;
}

}  // namespace detail

/// The loop of terms whose parameters are all numbers.
template <bool HasValue, class Rule, class... Fields>
FramedLoop framed_loop(const Terms<Rule, Fields...>& terms) {
  using Held = Terms<Rule, Fields...>;
  constexpr auto run = []<class T>(const void* erased, Oracle oracle, const Frame& frame,
                                   const View<const T>& x, T* out) {
    const Held& held = *static_cast<const Held*>(erased);
    return std::apply(
        [&](const auto&... each) {
          return detail::run_in_frame<HasValue>(held.rule, oracle, frame, x, out, each.scalar()...);
        },
        held.fields);
  };
  return {std::make_shared<const Held>(terms),
          {FramedLoop::Run<float>(run), FramedLoop::Run<double>(run)},
          HasValue};
}

}  // namespace proxbase
