#include "proxbase/ordered.hpp"

#include "../registry.hpp"

namespace proxbase::python {

void bind_ordered() {
  bind<TotalVariation1D>("TotalVariation1D", "1.0", arg<&TotalVariation1D::lam>("lam", "1.0"));
  bind<FusedLasso>("FusedLasso", "0.5, 1.0", arg<&FusedLasso::lam1>("lam1"),
                   arg<&FusedLasso::lam2>("lam2"));
  bind<NormL1Fused>("NormL1Fused", "0.5, 0.5", arg<&NormL1Fused::lam1>("lam1"),
                    arg<&NormL1Fused::lam2>("lam2"));
  bind<SLOPE>("SLOPE", "[1.0, 0.5, 0.25]", arg<&SLOPE::lam>("lam"));
  bind<IndIsotonic>("IndIsotonic", "decreasing=False",
                    keyword<&IndIsotonic::decreasing>("decreasing", "False"));
}

}  // namespace proxbase::python
