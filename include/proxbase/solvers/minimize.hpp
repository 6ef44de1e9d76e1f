#pragma once

#include "proxbase/solvers/detail/solve_complex.hpp"

namespace proxbase {

/// Minimizes a sum of terms that are chosen at run time.
template <class Any = AnyFunction>
MinimizeResult minimize(const MinimizeOptions& options, std::span<const AnyFunction> terms) {
  if (solvers::is_complex(terms, options)) return solvers::solve_complex<Any>(terms, options);
  return solvers::solve<Any>(solvers::Problem("minimize", terms, options.x0), options);
}

/// Minimizes the sum of the terms, given in any order: `minimize({.tol = 1e-9}, loss, penalty)`.
///
/// A term that is no loss of a design matrix sees the coefficients without the intercept, unless
/// its own shape includes it. A solve that fails does not throw, so look at `success`. x is complex
/// if x0 is, or if a term holds complex numbers.
template <FunctionType... Fs>
MinimizeResult minimize(const MinimizeOptions& options, const Fs&... terms) {
  const std::vector<AnyFunction> all{solvers::erased(terms)...};
  return minimize<std::common_type_t<decltype(solvers::erased(terms))...>>(options, std::span(all));
}

template <FunctionType... Fs>
MinimizeResult minimize(const Fs&... terms) {
  return minimize(MinimizeOptions(), terms...);
}

}  // namespace proxbase
