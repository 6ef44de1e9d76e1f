#pragma once

#include "proxbase/calculus/constrained.hpp"

namespace proxbase {

/// The conjugate of SumLargest: the weights from 0 to lam that add up to k lam, or that all are lam
/// if there are at most k.
template <std::same_as<AnyFunction> Any>
class TopWeights : public Function<TopWeights<Any>> {
 public:
  TopWeights(Index k, double lam)
      : TopWeights(k, lam, {IndBox(0.0, lam), IndHyperplane(1.0, static_cast<double>(k) * lam)}) {}

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return set_of(x).do_value(x, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    return prox_of<T>(set_of(x), x, gamma, out, with_value);
  }

 private:
  TopWeights(Index k, double lam, const Constrained<Any, Any>& capped)
      : Function<TopWeights>("Conjugate", {.proximable = true, .convex = true, .many_steps = true}),
        k_(k),
        capped_(capped),
        full_(IndBox(lam, lam)) {
    this->declare_part(capped);
  }

  [[nodiscard]] const Any& set_of(const Entries& x) const { return x.size > k_ ? capped_ : full_; }

  Index k_;
  Any capped_;
  Any full_;
};

}  // namespace proxbase
