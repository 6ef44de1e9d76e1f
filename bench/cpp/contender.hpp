#pragma once

#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace bench {

/// The inputs of a row. A vector is a matrix of one column.
template <class T>
using Inputs = std::vector<Eigen::MatrixX<T>>;
using AnyInputs = std::variant<Inputs<double>, Inputs<float>>;

/// What the harness has sent for a row.
struct Request {
  std::string oracle;
  AnyInputs inputs;
  /// Those of the constructors, in the order in which they are written.
  std::map<int, Eigen::MatrixXd> arguments;

  [[nodiscard]] double number(int position) const { return arguments.at(position)(0); }
  [[nodiscard]] Eigen::Index count(int position) const { return std::lround(number(position)); }
  [[nodiscard]] Eigen::VectorXd vector(int position) const { return arguments.at(position); }
};

/// One oracle of one function, on the inputs in turn.
class Contender {
 public:
  virtual ~Contender() = default;
  virtual void run(benchmark::State& state) = 0;
  /// The bytes of the last result.
  [[nodiscard]] virtual std::string_view result() const = 0;
};

/// The contender for an outline such as `Tilt(NormL1(_),_)`, or null if there is none.
std::unique_ptr<Contender> make_contender(const std::string& outline, const Request& request);

}  // namespace bench
