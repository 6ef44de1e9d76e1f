#pragma once

#include <benchmark/benchmark.h>

#include <random>
#include <string>
#include <vector>

#include "proxbase/core/function.hpp"

namespace bench {

using proxbase::Index;

/// Times `call(x, out)` on standard normal arrays, so many that no branch predictor learns them.
template <class Array, class Call>
void time_on(benchmark::State& state, Index rows, Index columns, Call call) {
  proxbase::set_num_threads(1);
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat
  std::normal_distribution<typename Array::Scalar> normal;
  std::vector<Array> inputs(std::clamp<Index>(400'000 / (rows * columns), 2, 512));
  for (Array& x : inputs) x = Array::NullaryExpr(rows, columns, [&] { return normal(engine); });
  Array out(rows, columns);
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    call(inputs[next], out);
    benchmark::DoNotOptimize(out.data());
    benchmark::ClobberMemory();
    if (++next == inputs.size()) next = 0;
  }
}

/// Registers `make(n)`, a call of a vector and an output, at each size.
template <class T = double, class Make>
void add(const std::string& name, Make make) {
  const auto run = [make](benchmark::State& state) {
    time_on<Eigen::VectorX<T>>(state, state.range(0), 1, make(state.range(0)));
  };
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->Arg(10)
      ->Arg(1000)
      ->Arg(100'000)
      ->Arg(10'000'000);
}

/// Registers the prox of the function `make(n)`.
template <class T = double, class Make>
void add_sized_prox(const std::string& name, Make make) {
  add<T>(name, [make](Index n) {
    return [f = make(n)](const auto& x, auto& out) { f.prox(x, 1.0, out); };
  });
}

template <class T = double, class F>
void add_prox(const std::string& name, const F& f) {
  add_sized_prox<T>(name, [f](Index /*n*/) { return f; });
}

}  // namespace bench
