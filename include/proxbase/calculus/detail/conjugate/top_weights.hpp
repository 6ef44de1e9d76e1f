#pragma once

#include "proxbase/calculus/constrained.hpp"

namespace proxbase {

/// The conjugate of SumLargest: the weights from 0 to lam that add up to k lam, or that all are lam
/// if there are at most k.
template <std::same_as<AnyFunction> Any>
class TopWeights : public Forwarding<TopWeights<Any>> {
 public:
  TopWeights(Index k, double lam)
      : TopWeights(k, lam, {IndBox(0.0, lam), IndHyperplane(1.0, static_cast<double>(k) * lam)}) {}

  template <class T>
  double forward(const KernelCall<T>& call) const {
    return call.run(call.x.size > k_ ? capped_ : full_);
  }

 private:
  TopWeights(Index k, double lam, const Constrained<Any, Any>& capped)
      : Forwarding<TopWeights>("Conjugate",
                               {.proximable = true, .convex = true, .many_steps = true}),
        k_(k),
        capped_(capped),
        full_(IndBox(lam, lam)) {
    this->declare_part(capped);
  }

  Index k_;
  Any capped_;
  Any full_;
};

}  // namespace proxbase
