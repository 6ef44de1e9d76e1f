#include "../registry.hpp"
#include "proxbase/separable.hpp"

namespace proxbase::python {

void bind_nonconvex() {
  bind<NormL0>("NormL0", "1.0", arg("lam", &NormL0::lam, "1.0"));
  bind<MCP>("MCP", "1.0, a=3", arg("lam", &MCP::lam), arg("a", &MCP::a, "3.0"), arg("weights", &MCP::weights, "None"));
  bind<SCAD>("SCAD", "1.0", arg("lam", &SCAD::lam), arg("a", &SCAD::a, "3.7"), arg("weights", &SCAD::weights, "None"));
  bind<CappedL1>("CappedL1", "1.0, a=2", arg("lam", &CappedL1::lam), arg("a", &CappedL1::a), arg("weights", &CappedL1::weights, "None"));
  bind<LogPenalty>("LogPenalty", "1.0, eps=0.1", arg("lam", &LogPenalty::lam), arg("eps", &LogPenalty::eps), arg("weights", &LogPenalty::weights, "None"));
  bind<NormLq>("NormLq", "1.0, q=0.5", arg("lam", &NormLq::lam), arg("q", &NormLq::q), arg("weights", &NormLq::weights, "None"));
}

}  // namespace proxbase::python
