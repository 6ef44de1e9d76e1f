#pragma once

#include "proxbase/calculus/detail/conjugate/ungrouped.hpp"
#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// An f that ignores the entries outside some groups, with those entries pinned at zero: the
/// conjugate of a SlicedSum.
template <FunctionType F>
class ZeroOutside : public Wrapper<ZeroOutside<F>, F> {
 public:
  ZeroOutside(const F& f, const Groups& groups)
      : Wrapper<ZeroOutside, F>("Conjugate", f), outside_(groups) {
    this->keep(
        f, {&Traits::proximable, &Traits::convex, &Traits::sign_invariant, &Traits::many_steps});
  }

  template <class T>
  double forward(const KernelCall<T>& call) const {
    const double value = call.run(this->f());
    if (call.oracle == Oracle::Value) return value + outside_.value(call.x, call.slack);
    if (call.writes() != Writes::Point) this->lacks("known derivatives");
    outside_.set_to_zero(call.out);
    return value;
  }

 private:
  Ungrouped outside_;
};

}  // namespace proxbase
