#pragma once

// What the solvers are told, and what they give back.

#include <cstdio>
#include <functional>

#include "proxbase/core/any_function.hpp"

namespace proxbase {

enum class Method : std::uint8_t { Coordinate, Gradient, Admm, PrimalDual };

/// In the order of Method.
inline constexpr std::array<std::string_view, 4> kMethodNames{"coordinate", "gradient", "admm",
                                                              "primal-dual"};

inline std::string to_text(Method method) {
  return std::string(kMethodNames[static_cast<std::size_t>(method)]);
}

/// What `minimize` has found.
struct MinimizeResult {
  /// The entries of an array of `shape`, in C order.
  Eigen::VectorXd x;
  Shape shape;
  /// The objective at x.
  double fun = kNaN;
  bool success = false;
  /// The number of iterations.
  Index nit = 0;
  std::string message;
  Method method = Method::Gradient;
  /// The relative measure of optimality, which is at most `tol` on success.
  double residual = kNaN;
  /// A duality gap, which bounds `fun` minus the minimum, where one is known.
  std::optional<double> gap;
  /// Whether x holds the pairs of a complex array, so that `shape` ends with a 2.
  bool is_complex = false;

  /// The entries of that complex array.
  [[nodiscard]] Eigen::Map<const Eigen::VectorXcd> complex() const {
    if (!is_complex) fail<TypeError>("minimize", "the result is real");
    return {reinterpret_cast<const std::complex<double>*>(x.data()), x.size() / 2};
  }

  /// x as a matrix, with one column if it is a vector.
  [[nodiscard]] auto matrix() const {
    const Index rows = shape.rank() > 0 ? shape[0] : 1;
    return x.reshaped<Eigen::RowMajor>(rows, rows > 0 ? x.size() / rows : 0);
  }
};

using Printer = std::function<void(const std::string& line)>;

inline void print_to_stdout(const std::string& line) { std::puts(line.c_str()); }

struct MinimizeOptions {
  /// Where to start. It is needed if no term tells the shape of x, or that x is complex.
  ComplexParameter x0 = {};
  std::optional<Method> method = {};
  std::optional<double> tol = {};
  std::optional<Index> maxiter = {};
  /// Called after each iteration. It returns true to stop.
  std::function<bool(const MinimizeResult&)> callback = {};
  /// Shows progress, through `print`.
  bool verbose = false;
  Printer print = print_to_stdout;
};

struct PathOptions {
  /// Solved in the order given. Without them there are `count`, falling geometrically from the
  /// least at which no penalized coefficient is active to `ratio` times that.
  std::optional<std::vector<double>> levels = {};
  Index count = 100;
  std::optional<double> ratio = {};
  std::optional<double> tol = {};
  /// For each level.
  std::optional<Index> maxiter = {};
  bool verbose = false;
  Printer print = print_to_stdout;
};

/// Makes the penalty of a level.
using PenaltyAtLevel = std::function<AnyFunction(double level)>;

/// What `minimize_path` has found, with the levels along the first axis.
struct PathResult {
  Eigen::VectorXd levels;
  /// Each row holds an array of `shape`, in C order.
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> x;
  Shape shape;
  Eigen::VectorXd fun;
  Eigen::VectorX<bool> success;
  Eigen::VectorX<Index> nit;
};

}  // namespace proxbase
