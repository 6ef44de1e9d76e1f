#pragma once

// A function sees a complex array through real numbers that a rotation does not change: the
// magnitudes of its entries, or its singular values. Its own real kernel maps those, and the
// rotation is put back.

#include "proxbase/complex/magnitudes.hpp"
#include "proxbase/core/function.hpp"
#include "proxbase/linalg/dense/complex_svd.hpp"

namespace proxbase {

namespace detail {

template <class T, class F>
double run_with_slack(const F& f, Oracle oracle, const Input<T>& x, Step<T> gamma,
                      const View<T>& out, double slack) {
  return oracle == Oracle::Value ? f.do_value(x, slack) : run_oracle<T>(f, oracle, x, gamma, out);
}

template <class T, class F>
double by_magnitudes(const F& f, const Staging& staging, Oracle oracle,
                     const View<const std::complex<T>>& x, Step<T> gamma, std::complex<T>* out,
                     double slack) {
  // What depends on neither phases nor singular vectors depends on the norm, which the parts share.
  if (f.traits().of_singular_values && gamma.is_scalar() && f.parameter_shape().rank() == 0) {
    const Layout parts{{2 * x.size}};
    return run_with_slack<T>(f, oracle, {reinterpret_cast<const T*>(x.data), parts}, gamma,
                             {reinterpret_cast<T*>(out), parts}, slack);
  }
  return f.over_blocks(x.size, [&](Index offset, Index count) {
    const Entries block = x.part(offset, count);
    const auto* const pairs = reinterpret_cast<const T*>(x.data + offset);
    const Temporary<T> before(staging.magnitudes, count);
    const Temporary<T> after(staging.indices, count);
    split_magnitudes(pairs, count, before.data(), out ? reinterpret_cast<T*>(out + offset) : pairs);
    const double value = run_with_slack<T>(f, oracle, {before.data(), block}, gamma.part(offset),
                                           {after.data(), block}, 2 * slack);
    if (oracle != Oracle::Value)
      restore_phases<T>(pairs, count, before.data(), after.data(),
                        reinterpret_cast<T*>(out + offset));
    return value;
  });
}

template <class T, class F>
double by_singular_values(const F& f, const Staging& staging, Oracle oracle,
                          const View<const std::complex<T>>& x, Step<T> gamma, std::complex<T>* out,
                          double slack) {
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
  const double value =
      run_with_slack<T>(f, oracle, core, gamma, core, slack * std::sqrt(2 * x.size));
  if (oracle == Oracle::Value) return value;
  std::ranges::copy(core, wide);
  gather(Strided<const std::complex<double>>::contiguous(svd.rebuilt({wide, k, k}), tall),
         View<std::complex<T>>(out, x));
  return value;
}

}  // namespace detail

/// Whether a function depends only on magnitudes or singular values.
inline bool ignores_rotations(const Description& f) {
  return (f.is_sign_invariant() || f.traits().of_singular_values) && !f.traits().takes_tuples;
}

/// Refuses a complex array that such a function cannot take.
template <class F>
void check_rotated(const F& f, const Layout& x) {
  f.check(x);
  if (!f.is_sign_invariant() && x.shape.rank() != 2)
    fail(f.name(), "a complex x must be a matrix, got shape ", x.shape);
}

/// One of the first five oracles of such a function. For a value, `out` is not used.
template <class T, class F>
double up_to_rotation(const F& f, Oracle oracle, const View<const std::complex<T>>& x,
                      Step<T> gamma, std::complex<T>* out, double slack = 0) {
  const auto run =
      f.is_sign_invariant() ? detail::by_magnitudes<T, F> : detail::by_singular_values<T, F>;
  return run(f, f.staging(), oracle, x, gamma, out, slack);
}

}  // namespace proxbase
