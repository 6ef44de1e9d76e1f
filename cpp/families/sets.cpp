#include "proxbase/sets.hpp"

#include "../registry.hpp"

namespace proxbase::python {

void bind_sets() {
  bind<IndBallL1>("IndBallL1", "2.0", arg<&IndBallL1::r>("r", "1.0"));
  bind<IndBallL2>("IndBallL2", "2.0", arg<&IndBallL2::r>("r", "1.0"));
  bind<IndSphereL2>("IndSphereL2", "2.0", arg<&IndSphereL2::r>("r", "1.0"));
  bind<IndSimplex>("IndSimplex", "2.0", arg<&IndSimplex::r>("r", "1.0"),
                   keyword<&IndSimplex::equality>("equality", "True"));
  bind<IndHyperplane>("IndHyperplane", "1, 0", arg<&IndHyperplane::a>("a"),
                      arg<&IndHyperplane::b>("b"));
  bind<IndHalfspace>("IndHalfspace", "[1, 0, 1], 1", arg<&IndHalfspace::a>("a"),
                     arg<&IndHalfspace::b>("b"));
  bind<IndBallL0>("IndBallL0", "2", arg<&IndBallL0::s>("s"),
                  keyword<&IndBallL0::diagonal>("diagonal", "True"),
                  keyword<&IndBallL0::symmetric>("symmetric", "False"));
  bind<IndBallGroupL0>("IndBallGroupL0", "1, [[0, 1], [2]]", arg<&IndBallGroupL0::s>("s"),
                       arg<&IndBallGroupL0::groups>("groups"),
                       keyword<&IndBallGroupL0::k>("k", "None"));
  bind<IndToeplitz>("IndToeplitz", "symmetric=False | [[1, 2], [3, 4]]",
                    keyword<&IndToeplitz::symmetric>("symmetric", "False"));
  bind<IndHyperslab>("IndHyperslab", "1, 0, 2", arg<&IndHyperslab::a>("a"),
                     arg<&IndHyperslab::lower>("lower"), arg<&IndHyperslab::upper>("upper"));
  bind<IndSOC>("IndSOC", " | [1, 3, 4]");
  bind<IndExpPrimal>("IndExpPrimal", "");
  bind<IndPolyhedron>("IndPolyhedron", "[[1, 1, 0], [0, 1, -1]], [0, -1], 1",
                      arg<&IndPolyhedron::A>("A"), arg<&IndPolyhedron::lower>("lower"),
                      arg<&IndPolyhedron::upper>("upper"));
}

}  // namespace proxbase::python
