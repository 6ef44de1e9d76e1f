#pragma once

#include "proxbase/calculus/detail/conjugate/ungrouped.hpp"
#include "proxbase/calculus/wrapper.hpp"
#include "proxbase/separable/ind_box.hpp"

namespace proxbase {

/// An f that ignores the entries outside some groups, with those entries pinned at zero: the
/// conjugate of a SlicedSum.
template <FunctionType F>
class ZeroOutside : public Wrapper<ZeroOutside<F>, F> {
 public:
  ZeroOutside(const F& f, const Groups& groups)
      : Wrapper<ZeroOutside, F>("Conjugate", f), outside_(groups) {
    this->keep(f, {&Traits::proximable, &Traits::separable, &Traits::convex,
                   &Traits::sign_invariant, &Traits::many_steps, &Traits::sloped});
  }

  template <class T>
  double forward(KernelCall<T> call) const {
    if (call.oracle == Oracle::Value)
      return call.run(this->f()) + outside_.value(call.x, call.slack);
    // `out` may be x, which a slope at a pinned entry depends on.
    const Temporary<T> kept(kept_, call.writes() == Writes::Slopes ? call.x.size : 0);
    if (call.writes() == Writes::Slopes) assign<T>({kept.data(), call.x}, call.x);
    const double value = call.run(this->f());
    if (call.writes() == Writes::Point) outside_.set_to_zero(call.out);
    if (!this->is_separable()) return value;
    if (call.oracle == Oracle::KktViolation)
      outside_.for_each(call.x,
                        [&](Index i) { call.out[i] = zero_or_nan(call.out[i]) - kInfinity; });
    if (call.writes() == Writes::Slopes) {
      outside_.for_each(call.x, [&](Index i) {
        const auto [left, right] = term::slopes(BoxRule(), double{kept.data()[i]}, 0.0, 0.0);
        call.out[i] = call.oracle == Oracle::LeftSlope ? left : right;
      });
    }
    return value;
  }

 private:
  Ungrouped outside_;
  Workspace kept_;
};

}  // namespace proxbase
