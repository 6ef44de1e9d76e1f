#pragma once

#include <span>

#include "proxbase/core/parallel/function_ref.hpp"
#include "proxbase/simd/pack.hpp"

namespace proxbase::linalg {

/// The polynomials pⱼ for which the j-th Lanczos vector of B is pⱼ(B) times the first, from the
/// tridiagonal matrix of the recurrence. The roots of the last are the Ritz values.
struct LanczosPolynomials {
  struct Values {
    double last;
    double sum_of_squares;
  };

  std::span<const double> diagonal;
  std::span<const double> beside;

  /// Their values at t for the operator sign · B, or zeros unless t is past every Ritz value.
  [[nodiscard]] PROXBASE_NOINLINE Values at(double t, double sign = 1) const {
    Values values{1, 1};
    double pivot = 1;
    for (std::size_t j = 0; j < diagonal.size(); ++j) {
      pivot = t - sign * diagonal[j] - (j > 0 ? beside[j - 1] * beside[j - 1] / pivot : 0);
      if (!(pivot > 0)) return {0, 0};
      values.last *= pivot / beside[j];
      values.sum_of_squares += values.last * values.last;
    }
    return values;
  }
};

/// Where a condition begins to hold between two numbers, from above, to so many bits.
inline double least_where(FunctionRef<bool(double)> holds, double low, double high, int bits) {
  for (int bit = 0; bit < bits; ++bit) {
    const double middle = (low + high) / 2;
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace proxbase::linalg
