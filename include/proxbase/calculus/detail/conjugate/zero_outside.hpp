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
    this->declare_properties({.proximable = true,
                              .convex = true,
                              .sign_invariant = f.is_sign_invariant(),
                              .many_steps = f.traits().many_steps});
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return this->f().do_value(x, slack) + outside_.value(x, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    const double value = prox_of<T>(this->f(), x, gamma, out, with_value);
    outside_.set_to_zero(out);
    return value;
  }

 private:
  Ungrouped outside_;
};

}  // namespace proxbase
