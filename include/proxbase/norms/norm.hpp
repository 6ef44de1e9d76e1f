#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/core/function.hpp"
#include "proxbase/separable/rule.hpp"

namespace proxbase {

/// lam times a norm that treats all entries alike.
template <class Derived>
class Norm : public Function<Derived> {
 public:
  [[nodiscard]] double lam() const { return lam_; }

 protected:
  Norm(std::string_view name, double lam)
      : Function<Derived>(name, {.proximable = true,
                                 .convex = true,
                                 .permutation_invariant = true,
                                 .sign_invariant = true,
                                 .homogeneous = true,
                                 .differentiable_prox = true,
                                 .cost = 2}),
        lam_(this->require("lam", lam, kNonnegative)) {}

 private:
  double lam_;
};

}  // namespace proxbase
