#pragma once

#include "proxbase/core/function.hpp"

namespace proxbase {

/// Writes (x − prox of γg at x − γ∇f(x)) / γ, which is zero where x is stationary for f + g.
/// `out` holds the intermediate results, so it must not overlap x.
template <FunctionType F, FunctionType G, Array X, class Gamma, class Out>
void gradient_mapping(const F& f, const G& g, const X& x, const Gamma& gamma, Out&& out) {
  using T = RealIn<X>;
  const auto& source = stored(x);
  const Strided<const T> point = real_input(source);
  const Strided<T> result = writable<T>(out, point.shape);
  if (point.shape.size() > 0 && may_overlap(point, result))
    fail("gradient_mapping", "out must not overlap x");
  if (result.shape != point.shape)
    fail("gradient_mapping", "out must have shape ", point.shape, ", got ", result.shape);
  g.require_prox("gradient_mapping");
  const Layout layout = layout_of(point, result);
  g.check_real(layout);

  const Staging staging;
  const Step<T> step = staged_step<T>(g, gamma, layout, result, staging.steps);
  const View<const T> start = staged_input(point, layout, staging.input);
  const StagedOutput<T> output(result, layout, staging.output);
  const View<T>& y = output.view();
  f.gradient(point, Strided<T>::contiguous(y.data, layout));
  const auto monitor = g.monitor();
  g.over_blocks(y.size, [&](Index offset, Index count) {
    const View<T> to = y.part(offset, count);
    const View<const T> from = start.part(offset, count);
    const Step<T> steps = step.part(offset);
    transform(to, [](auto v, auto slope, auto s) { return v - s * slope; }, from, to, steps);
    g.template do_prox<T>(to, steps, to);
    transform(to, [](auto v, auto z, auto s) { return (v - z) / s; }, from, to, steps);
    return 0.0;
  });
  output.commit();
}

template <FunctionType F, FunctionType G, Array X, class Gamma>
auto gradient_mapping(const F& f, const G& g, const X& x, const Gamma& gamma) {
  auto out = array_like(x);
  gradient_mapping(f, g, x, gamma, out);
  return out;
}

}  // namespace proxbase
