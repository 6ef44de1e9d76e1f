#pragma once

// The solvers, compiled apart from the files that include pybind11.

#include "proxbase/core/parallel/function_ref.hpp"
#include "proxbase/solvers/options.hpp"

namespace proxbase::python {

MinimizeResult run_minimize(std::span<const AnyFunction> terms, const MinimizeOptions& options);

/// `zeros(count, shape)` gives the memory of the solutions.
PathResult run_path(const AnyFunction& loss, const PenaltyAtLevel& penalty,
                    const PathOptions& options, FunctionRef<double*(Index, const Shape&)> zeros);

/// The methods of a CoordinateDescent.
struct Descent {
  virtual ~Descent() = default;
  [[nodiscard]] virtual Strided<const double> x() const = 0;
  [[nodiscard]] virtual Index ncoordinates() const = 0;
  virtual void sweep(std::optional<std::span<const Index>> coordinates, Index passes) = 0;
  virtual Eigen::VectorXd violations() = 0;
};

std::unique_ptr<Descent> make_descent(const AnyFunction& loss, const AnyFunction& penalty,
                                      const Parameter& x0);

}  // namespace proxbase::python
