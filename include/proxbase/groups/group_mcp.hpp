#pragma once

#include "proxbase/groups/radial.hpp"
#include "proxbase/separable/mcp.hpp"

namespace proxbase {

/// The MCP of level lam wₖ on the Euclidean norm of each group.
///
/// Its prox is the global minimizer at every step. Groups and weights are as in GroupNormL2.
/// lam ≥ 0, a > 0.
class GroupMCP : public Radial<GroupMCP, MCPRule> {
 public:
  GroupMCP(double lam, const Groups& groups, const Parameter& weights = {}, double a = 3)
      : Radial("GroupMCP", {.folded_concave = true}, {lam, a}, groups, weights) {
    require("lam", lam, kNonnegative);
    require("a", a, kPositive);
  }

  [[nodiscard]] double lam() const { return rule().lam; }
  [[nodiscard]] double a() const { return rule().a; }
};

}  // namespace proxbase
