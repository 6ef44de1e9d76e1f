#pragma once

#include "proxbase/groups/radial.hpp"
#include "proxbase/separable/scad.hpp"

namespace proxbase {

/// The SCAD penalty of level lam wₖ on the Euclidean norm of each group.
///
/// Its prox is the global minimizer at every step. Groups and weights are as in GroupNormL2.
/// lam ≥ 0, a > 2.
class GroupSCAD : public Radial<GroupSCAD, SCADRule> {
 public:
  GroupSCAD(double lam, const Groups& groups, const Parameter& weights = {}, double a = 3.7)
      : Radial("GroupSCAD", {.folded_concave = true}, {lam, a}, groups, weights) {
    require("lam", lam, kNonnegative);
    require("a", a, kAboveTwo);
  }

  [[nodiscard]] double lam() const { return rule().lam; }
  [[nodiscard]] double a() const { return rule().a; }
};

}  // namespace proxbase
