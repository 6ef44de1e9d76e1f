#pragma once

#include "proxbase/solvers/detail/problem.hpp"

namespace proxbase::solvers {

/// A point in the domain of the smooth terms, and of `penalty` if there is one. It is `preferred`,
/// or its prox, if that will do.
inline Vector point_of_the_domain(const Problem& problem, std::span<const Term> smooth,
                                  const Term* penalty, const Vector& preferred) {
  Vector x;
  const auto will_do = [&](const auto& trial) {
    x = trial;
    if (penalty && !(penalty->value(x) < kInfinity)) penalty->prox(x, {}, x);
    return std::isfinite(total_at(smooth, x).value);
  };
  if (will_do(preferred) || will_do(Vector::Zero(problem.size()))) return x;
  const Shape& shape = problem.shape();
  const bool is_matrix = shape.rank() == 2;
  if ((is_matrix && will_do(Eigen::MatrixXd::Identity(shape[1], shape[0]).reshaped())) ||
      will_do(Vector::Ones(problem.size()))) {
    // These know nothing of the units of the data, but their best multiple does.
    const auto value = [&](double factor) {
      const Vector multiple = factor * x;
      return total_at(smooth, multiple).value + (penalty ? penalty->value(multiple) : 0);
    };
    double best = value(1);
    for (const double factor : {8.0, 0.125}) {
      for (int round = 0; round < 20; ++round, x *= factor) {
        const double next = value(factor);
        if (!(next < best)) break;
        best = next;
      }
    }
    return x;
  }
  for (const Term& term : smooth) {
    Vector inside;
    if (!term.f.is_proximable()) continue;
    term.prox(preferred, {}, inside);
    if (will_do(inside)) return x;
  }
  fail(problem.who(),
       "found no point at which all terms are finite; pass one as x0, if there is any");
}

}  // namespace proxbase::solvers
