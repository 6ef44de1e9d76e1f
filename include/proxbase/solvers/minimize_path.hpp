#pragma once

#include "proxbase/solvers/detail/path.hpp"

namespace proxbase {

/// Minimizes loss + penalty(level) at each of some levels, each from the last solution. `penalty`
/// returns any function.
template <FunctionType Loss, std::invocable<double> Penalty>
PathResult minimize_path(const Loss& loss, const Penalty& penalty,
                         const PathOptions& options = {}) {
  const PenaltyAtLevel erased = [&](double level) { return solvers::erased(penalty(level)); };
  solvers::PathSolver<decltype(solvers::erased(loss))> solver(solvers::erased(loss), erased,
                                                              options);
  decltype(PathResult::x) x;
  x.setZero(std::ssize(solver.levels()), solver.shape().size());
  PathResult path = solver.run(x.data());
  path.x = std::move(x);
  return path;
}

}  // namespace proxbase
