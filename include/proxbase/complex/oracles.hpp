#pragma once

#include "proxbase/complex/magnitudes.hpp"
#include "proxbase/core/function.hpp"
#include "proxbase/linalg/dense/complex_svd.hpp"

namespace proxbase {

// A function sees a complex array through real numbers that a rotation does not change: the
// magnitudes of its entries, or its singular values. Its own real kernel maps those, and the
// rotation is put back.

namespace detail {

template <class T, class F>
double by_magnitudes(const F& f, const Staging& staging, Oracle oracle,
                     const View<const std::complex<T>>& x, Step<T> gamma, std::complex<T>* out) {
  // What depends on neither phases nor singular vectors depends on the norm, which the parts share.
  if (f.traits().of_singular_values && gamma.is_scalar() && f.parameter_shape().rank() == 0) {
    const Layout parts{{2 * x.size}};
    return run_oracle<T>(f, oracle, {reinterpret_cast<const T*>(x.data), parts}, gamma,
                         {reinterpret_cast<T*>(out), parts});
  }
  return f.over_blocks(x.size, [&](Index offset, Index count) {
    const Entries block = x.part(offset, count);
    const auto* const pairs = reinterpret_cast<const T*>(x.data + offset);
    const Temporary<T> before(staging.magnitudes, count);
    const Temporary<T> after(staging.indices, count);
    split_magnitudes(pairs, count, before.data());
    const double value =
        run_oracle<T>(f, oracle, {before.data(), block}, gamma.part(offset), {after.data(), block});
    if (oracle != Oracle::Value)
      restore_phases<T>(pairs, count, before.data(), after.data(),
                        reinterpret_cast<T*>(out + offset));
    return value;
  });
}

template <class T, class F>
double by_singular_values(const F& f, const Staging& staging, Oracle oracle,
                          const View<const std::complex<T>>& x, Step<T> gamma,
                          std::complex<T>* out) {
  if (x.size == 0) return 0;
  if (!std::ranges::all_of(
          x, [](auto z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }))
    fail(f.name(), "x must be finite");
  // LAPACK is quicker on a tall matrix, so a wide one is read as its transpose, of the same values.
  const auto [shorter, longer] = std::minmax({x.shape()[0], x.shape()[1]});
  const Layout tall{x.shape(), x.shape()[0] > x.shape()[1] ? Order::F : Order::C};
  linalg::ComplexSVD<double> svd(longer, shorter, staging.magnitudes);
  gather(Strided<const std::complex<T>>::contiguous(x.data, *x.layout),
         View<std::complex<double>>(svd.matrix(), tall));
  const std::span<const double> values = svd.compute(oracle != Oracle::Value);

  const Index k = std::ssize(values);
  const Layout square{{k, k}, k > 1 ? Order::F : Order::C};
  auto* const wide = staging.indices.take<double>(2 * k * k);
  const View<T> core(reinterpret_cast<T*>(wide + k * k), square);
  std::ranges::fill(core, 0);
  for (Index j = 0; j < k; ++j) core[j * k + j] = static_cast<T>(values[j]);
  const double value = run_oracle<T>(f, oracle, core, gamma, core);
  if (oracle == Oracle::Value) return value;
  std::ranges::copy(core, wide);
  gather(Strided<const std::complex<double>>::contiguous(svd.rebuilt({wide, k, k}), tall),
         View<std::complex<T>>(out, x));
  return value;
}

}  // namespace detail

/// Whether a function has a meaning for complex arrays.
inline bool takes_complex(const Description& f) {
  return (f.is_sign_invariant() || f.traits().of_singular_values) && !f.traits().takes_tuples;
}

/// An oracle at a complex array. For a value, `out` is not used.
template <class F, class T, class Gamma>
double on_complex(const F& f, Oracle oracle, const Strided<const std::complex<T>>& x,
                  const Gamma& gamma, const Strided<std::complex<T>>& out) {
  if (!takes_complex(f))
    fail<TypeError>(f.name(),
                    "x must hold real numbers, since this function depends on more than magnitudes "
                    "or singular values");
  require_offered(f, oracle);
  const auto monitor = f.monitor();
  const Staging& staging = f.staging();
  const bool writes = oracle != Oracle::Value;
  const Layout layout = writes ? layout_of(x, out) : layout_of(x);
  f.check(layout);
  if (!f.is_sign_invariant() && x.shape.rank() != 2)
    fail(f.name(), "a complex x must be a matrix, got shape ", x.shape);
  if (writes && out.shape != x.shape)
    fail(f.name(), "out must have shape ", x.shape, ", got ", out.shape);
  const Step<T> step = staged_step<T>(f, gamma, layout, out, staging.steps);
  const auto run =
      f.is_sign_invariant() ? detail::by_magnitudes<T, F> : detail::by_singular_values<T, F>;
  if (!writes)
    return run(f, staging, oracle, staged_input(x, layout, staging.input), step, nullptr);
  const StagedOutput<std::complex<T>> output(out, layout, staging.output);
  const double value =
      run(f, staging, oracle, output.input(x, staging.input, false), step, output.view().data);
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
                      Strided<ScalarIn<X>>(strided(out)));
  }
};

}  // namespace proxbase
