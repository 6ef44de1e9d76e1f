#pragma once

#include "proxbase/complex/pairs.hpp"

namespace proxbase {

namespace detail {

/// The real function of the pairs of f, which f keeps for its next call.
template <class F>
const AnyFunction& kept_on_pairs(const F& f) {
  if constexpr (std::same_as<F, AnyFunction> || HasFormOnPairs<F>) {
    std::shared_ptr<const AnyFunction>& kept = *f.staging().on_pairs;
    if (!kept)
      kept = std::make_shared<const AnyFunction>(on_pairs<std::common_type_t<AnyFunction, F>>(f));
    return *kept;
  } else {
    refuse_complex(f);
  }
}

template <class T>
double by_pairs(const AnyFunction& real, Oracle oracle, const View<const std::complex<T>>& x,
                Step<T> gamma, std::complex<T>* out) {
  const Layout layout{with_pairs(x.shape())};
  if (!gamma.is_scalar()) {
    auto* const steps = real.staging().steps.take<T>(2 * x.size);
    for (Index i = 0; i < 2 * x.size; ++i) steps[i] = gamma.entries[i / 2];
    gamma.entries = steps;
  }
  const View<const T> from(reinterpret_cast<const T*>(x.data), layout);
  return real.kernel_blocks(from.size, [&](Index first, Index count) {
    T* const to = out ? reinterpret_cast<T*>(out) + first : nullptr;
    return run_oracle<T>(real, oracle, from.part(first, count), gamma.part(first),
                         {to, from.part(first, count)});
  });
}

}  // namespace detail

/// An oracle at a complex array. For a value, `out` is not used.
template <class F, class T, class Gamma>
double on_complex(const F& f, Oracle oracle, const Strided<const std::complex<T>>& x,
                  const Gamma& gamma, const Strided<std::complex<T>>& out) {
  const AnyFunction* const real = ignores_rotations(f) ? nullptr : &detail::kept_on_pairs(f);
  require_offered(f, oracle);
  const auto monitor = f.monitor();
  const Staging& staging = f.staging();
  const bool writes = oracle != Oracle::Value;
  Layout layout = writes ? layout_of(x, out) : layout_of(x);
  if (real) {
    layout.order = Order::C;
    f.check(layout);
    real->check({with_pairs(x.shape)});
  } else {
    check_rotated(f, layout);
  }
  if (writes && out.shape != x.shape)
    fail(f.name(), "out must have shape ", x.shape, ", got ", out.shape);
  const Step<T> step = staged_step<T>(f, gamma, layout, out, staging.steps);
  const auto run = [&](const View<const std::complex<T>>& from, std::complex<T>* to) {
    return real ? detail::by_pairs<T>(*real, oracle, from, step, to)
                : up_to_rotation<T>(f, oracle, from, step, to);
  };
  if (!writes) return run(staged_input(x, layout, staging.input), nullptr);
  const StagedOutput<std::complex<T>> output(out, layout, staging.output, f.traits().calls_back);
  const double value = run(output.input(x, staging.input, false), output.view().data);
  output.commit();
  return value;
}

template <ComplexArray X>
struct OraclesAt<X> {
  static double value(const auto& f, const X& x) {
    return map(f, Oracle::Value, x, 1.0, Strided<ScalarIn<X>>{});
  }
  static double map(const auto& f, Oracle oracle, const X& x, const auto& gamma, auto&& out) {
    return on_complex(f, oracle, Strided<const ScalarIn<X>>(strided(stored(x))), gamma,
                      writable<ScalarIn<X>>(out));
  }
};

}  // namespace proxbase
