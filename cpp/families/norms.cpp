#include "proxbase/norms.hpp"

#include "../registry.hpp"
#include "proxbase/groups.hpp"

namespace proxbase::python {

void bind_norms() {
  bind<NormL2>("NormL2", "1.0", arg<&NormL2::lam>("lam", "1.0"));
  bind<NormLinf>("NormLinf", "1.0", arg<&NormLinf::lam>("lam", "1.0"));
  bind<CubeNormL2>("CubeNormL2", "1.0", arg<&CubeNormL2::lam>("lam", "1.0"));
  bind<GroupNormL2>("GroupNormL2", "1.0, [[0, 1], [2]]", arg<&GroupNormL2::lam>("lam"),
                    arg<&GroupNormL2::groups>("groups"),
                    arg<&GroupNormL2::weights>("weights", "None"));
  bind<GroupNormLinf>("GroupNormLinf", "1.0, [[0, 1], [2]]", arg<&GroupNormLinf::lam>("lam"),
                      arg<&GroupNormLinf::groups>("groups"),
                      arg<&GroupNormLinf::weights>("weights", "None"));
  bind<SparseGroupNormL2>(
      "SparseGroupNormL2", "0.5, 1.0, [[0, 1], [2]]", arg<&SparseGroupNormL2::lam1>("lam1"),
      arg<&SparseGroupNormL2::lam2>("lam2"), arg<&SparseGroupNormL2::groups>("groups"),
      arg<&SparseGroupNormL2::weights>("weights", "None"));
  bind<GroupMCP>("GroupMCP", "1.0, [[0, 1], [2]]", arg<&GroupMCP::lam>("lam"),
                 arg<&GroupMCP::groups>("groups"), arg<&GroupMCP::weights>("weights", "None"),
                 keyword<&GroupMCP::a>("a", "3.0"));
  bind<GroupSCAD>("GroupSCAD", "1.0, [[0, 1], [2]]", arg<&GroupSCAD::lam>("lam"),
                  arg<&GroupSCAD::groups>("groups"), arg<&GroupSCAD::weights>("weights", "None"),
                  keyword<&GroupSCAD::a>("a", "3.7"));
}

}  // namespace proxbase::python
