#include "proxbase/solvers.hpp"

#include "../solvers.hpp"

// calculus.cpp compiles these, since it has the wrappers that they build.
namespace proxbase::solvers {
extern template AnyFunction in_form<AnyFunction>(const AnyFunction&, const AffineForm&);
extern template void split_into<AnyFunction>(std::vector<AnyFunction>&, const AnyFunction&);
extern template void append_term<AnyFunction>(std::vector<Term>&, const AnyFunction&,
                                              const Layout&);
extern template void join_terms<AnyFunction>(std::vector<Term>&);
}  // namespace proxbase::solvers

namespace proxbase::python {
namespace {

struct HeldDescent final : Descent {
  explicit HeldDescent(CoordinateDescent held) : held(std::move(held)) {}

  [[nodiscard]] Strided<const double> x() const override {
    return Strided<const double>::contiguous(held.x().data(), {held.shape()});
  }
  [[nodiscard]] Index ncoordinates() const override { return held.ncoordinates(); }
  void sweep(std::optional<std::span<const Index>> coordinates, Index passes) override {
    held.sweep(coordinates, passes);
  }
  Eigen::VectorXd violations() override { return held.violations(); }

  CoordinateDescent held;
};

}  // namespace

MinimizeResult run_minimize(std::span<const AnyFunction> terms, const MinimizeOptions& options) {
  return minimize(options, terms);
}

PathResult run_path(const AnyFunction& loss, const PenaltyAtLevel& penalty,
                    const PathOptions& options, FunctionRef<double*(Index, const Shape&)> zeros) {
  solvers::PathSolver solver(loss, penalty, options);
  return solver.run(zeros(std::ssize(solver.levels()), solver.shape()));
}

std::unique_ptr<Descent> make_descent(const AnyFunction& loss, const AnyFunction& penalty,
                                      const Parameter& x0) {
  return std::make_unique<HeldDescent>(CoordinateDescent(loss, penalty, x0));
}

}  // namespace proxbase::python
