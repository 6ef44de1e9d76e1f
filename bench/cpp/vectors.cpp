#include "proxbase/groups.hpp"
#include "proxbase/norms.hpp"
#include "proxbase/ordered.hpp"
#include "proxbase/sets.hpp"
#include "timing.hpp"

namespace {

namespace pb = proxbase;

const bool registered = [] {
  bench::add_prox("NormL2", pb::NormL2(1));
  bench::add_prox("NormLinf", pb::NormLinf(1));
  bench::add_prox("GroupNormL2", pb::GroupNormL2(1, 10));
  bench::add_prox("IndSimplex", pb::IndSimplex(1));
  bench::add_prox("IndBallL1", pb::IndBallL1(1));
  bench::add_prox("IndHyperplane", pb::IndHyperplane(1.0, 0));
  bench::add_prox("TotalVariation1D", pb::TotalVariation1D(1));
  bench::add_prox("IndIsotonic", pb::IndIsotonic());
  bench::add_sized_prox("IndBallL0", [](pb::Index n) { return pb::IndBallL0(1 + n / 100); });
  bench::add_sized_prox(
      "SLOPE", [](pb::Index n) { return pb::SLOPE(Eigen::VectorXd::LinSpaced(n, 2, 0.1)); });
  return true;
}();

}  // namespace
