#pragma once

#include "proxbase/groups/radial.hpp"
#include "proxbase/separable/norm_l1.hpp"

namespace proxbase {

/// The group lasso, lam Σₖ wₖ ‖x[Gₖ]‖₂, over disjoint groups of flat indices.
///
/// Its prox shortens each group by γ lam wₖ, or to zero. `groups` is a list of index sequences, or
/// a size for consecutive groups; indices in no group are free. The weights default to √|Gₖ|. lam ≥
/// 0.
class GroupNormL2 : public Radial<GroupNormL2, NormL1Rule> {
 public:
  GroupNormL2(double lam, const Groups& groups, const Parameter& weights = {})
      : Radial("GroupNormL2", {.convex = true, .homogeneous = true}, {lam}, groups, weights) {
    require("lam", lam, kNonnegative);
  }

  [[nodiscard]] double lam() const { return rule().lam; }
};

}  // namespace proxbase
