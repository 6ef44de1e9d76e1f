#pragma once

#include "proxbase/complex/pairs.hpp"
#include "proxbase/solvers/detail/solve.hpp"

namespace proxbase::solvers {

inline bool is_complex(std::span<const AnyFunction> terms, const MinimizeOptions& options) {
  const auto holds_complex = [](const AnyFunction& f) { return f.traits().complex_data; };
  return !terms.empty() && (options.x0.is_complex() || std::ranges::any_of(terms, holds_complex));
}

/// Solves for the pairs of a complex x, of which each term is a real function.
template <class Any = AnyFunction>
MinimizeResult solve_complex(std::span<const AnyFunction> terms, const MinimizeOptions& options) {
  const Shape shape = with_pairs(Problem::shape_for<Any>("minimize", terms, options.x0));
  std::vector<AnyFunction> real;
  real.reserve(terms.size());
  for (const AnyFunction& f : terms) real.push_back(on_pairs<Any>(f));
  MinimizeOptions changed = options;
  const Parameter start = options.x0.pairs();
  changed.x0 = start.shape() == shape ? start : Parameter(shape, std::vector<double>(shape.size()));
  if (options.callback) {
    changed.callback = [&](MinimizeResult present) {
      present.is_complex = true;
      return options.callback(present);
    };
  }
  MinimizeResult result = solve<Any>(Problem("minimize", real, changed.x0), changed);
  result.is_complex = true;
  return result;
}

}  // namespace proxbase::solvers
