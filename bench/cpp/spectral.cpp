#include "proxbase/spectral.hpp"

#include "timing.hpp"

namespace {

namespace pb = proxbase;

/// Times the prox of `make(p)` on p × p matrices.
template <class Make>
void add_square(const char* name, Make make) {
  const auto run = [make](benchmark::State& state) {
    const pb::Index p = state.range(0);
    bench::time_on<Eigen::MatrixXd>(
        state, p, p, [f = make(p)](const auto& x, auto& out) { f.prox(x, 1.0, out); });
  };
  benchmark::RegisterBenchmark(name, run)->Arg(3)->Arg(10)->Arg(50)->Arg(200);
}

const bool registered = [] {
  add_square("NuclearNorm", [](pb::Index p) { return pb::NuclearNorm(std::sqrt(p)); });
  add_square("IndPSD", [](pb::Index /*p*/) { return pb::IndPSD(); });
  add_square("LogDetLoss",
             [](pb::Index p) { return pb::LogDetLoss(Eigen::MatrixXd::Identity(p, p)); });
  return true;
}();

}  // namespace
