#include "proxbase/separable.hpp"

#include "timing.hpp"

namespace {

namespace pb = proxbase;

const bool registered = [] {
  bench::add("copy", [](pb::Index /*n*/) {
    return [](const auto& x, auto& out) { std::ranges::copy(x, out.data()); };
  });
  bench::add_prox("NormL1", pb::NormL1(0.5));
  bench::add_prox<float>("NormL1 float32", pb::NormL1(0.5));
  bench::add_prox("SCAD", pb::SCAD(0.5));
  bench::add_prox("IndBox", pb::IndBox(-1.0, 0.5));
  bench::add_prox("NegEntropy", pb::NegEntropy());
  bench::add_prox("LogPenalty", pb::LogPenalty(0.5, 0.25));
  bench::add_prox("NormLq", pb::NormLq(0.5, 0.7));
  bench::add("NormL1 prox_entry", [](pb::Index n) {
    return
        [f = pb::NormL1(0.5, Eigen::VectorXd::LinSpaced(n, 0.5, 1.5))](const auto& x, auto& out) {
          for (pb::Index i = 0; i < x.size(); ++i) out[i] = f.prox_entry(x[i], i, 1.0);
        };
  });
  return true;
}();

}  // namespace
