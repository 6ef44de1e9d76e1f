#include "proxbase/ordered.hpp"

#include "../registry.hpp"
#include "proxbase/images.hpp"

namespace proxbase::python {

void bind_ordered() {
  bind<TotalVariation1D>("TotalVariation1D", "1.0", arg<&TotalVariation1D::lam>("lam", "1.0"),
                         arg<&TotalVariation1D::weights>("weights", "None"));
  bind<FusedLasso>("FusedLasso", "0.5, 1.0", arg<&FusedLasso::lam1>("lam1"),
                   arg<&FusedLasso::lam2>("lam2"));
  bind<NormL1Fused>("NormL1Fused", "0.5, 0.5", arg<&NormL1Fused::lam1>("lam1"),
                    arg<&NormL1Fused::lam2>("lam2"));
  bind<SLOPE>("SLOPE", "[1.0, 0.5, 0.25]", arg<&SLOPE::lam>("lam"));
  bind<IndIsotonic>("IndIsotonic", "decreasing=False",
                    keyword<&IndIsotonic::decreasing>("decreasing", "False"));
  bind<TotalVariation>("TotalVariation", "0.25 | [[3, 1], [0, 2]]",
                       arg<&TotalVariation::lam>("lam", "1.0"),
                       keyword<&TotalVariation::isotropic>("isotropic", "True"),
                       keyword<&TotalVariation::channel_axis>("channel_axis", "None"),
                       keyword<&TotalVariation::tol>("tol", "1e-6"),
                       keyword<&TotalVariation::maxiter>("maxiter", "10000"));
  bind<TotalVariation2D>("TotalVariation2D", "0.25 | [[3, 1], [0, 2]]",
                         arg<&TotalVariation2D::lam>("lam", "1.0"),
                         keyword<&TotalVariation2D::isotropic>("isotropic", "False"),
                         keyword<&TotalVariation2D::tol>("tol", "1e-6"),
                         keyword<&TotalVariation2D::maxiter>("maxiter", "10000"));
}

}  // namespace proxbase::python
