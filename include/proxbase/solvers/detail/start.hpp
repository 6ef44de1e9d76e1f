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
  if (shape.rank() == 2 && will_do(Eigen::MatrixXd::Identity(shape[1], shape[0]).reshaped()))
    return x;
  if (will_do(Vector::Ones(problem.size()))) return x;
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
