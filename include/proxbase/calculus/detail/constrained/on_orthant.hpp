#pragma once

#include "proxbase/calculus/detail/constrained/on_box.hpp"
#include "proxbase/sets/ind_ball_group_l0.hpp"
#include "proxbase/sets/ind_ball_l0.hpp"

namespace proxbase {

/// On x ≥ 0, a function that ignores signs and is never the worse for a zero. A negative entry is
/// then best at zero, so the prox is that of f at max(x, 0).
template <FunctionType F>
class OnOrthant {
 public:
  template <FunctionType C>
  static std::optional<OnOrthant> of(const F& f, const C& set) {
    const auto box = box_of(set);
    const bool is_orthant = box && box->lower().all([](double v) { return v == 0; }) &&
                            box->upper().all([](double v) { return v == kInfinity; });
    const bool favours_zeros = as<IndBallL0>(f) || as<IndBallGroupL0>(f) ||
                               (f.is_convex() && f.is_sign_invariant() && f.is_proximable());
    return is_orthant && favours_zeros ? std::optional(OnOrthant()) : std::nullopt;
  }

  template <class T>
  double prox(const F& f, const Input<T>& x, Step<T> gamma, const View<T>& out,
              bool with_value) const {
    const View<T> clipped = f.may_fail_midway() ? View<T>(clipped_.take<T>(x.size), x) : out;
    clip<T>(x, clipped);
    const double value = prox_of<T>(f, clipped, gamma, out, with_value);
    // An iteration or a rotation inside f may leave its zeros a little negative.
    clip<T>(out, out);
    return value;
  }

  template <class T>
  void prox_jvp(const F& f, const Input<T>& x, const Input<T>& v, Step<T> gamma,
                const View<T>& out) const {
    const View<T> clipped(clipped_.take<T>(2 * x.size), x);
    const View<T> passed(clipped.data + x.size, x);
    clip<T>(x, clipped);
    keep_on_support<T>(clipped, v, passed);
    f.template do_prox_jvp<T>(clipped, passed, gamma, out);
  }

 private:
  template <class T>
  static void clip(const Input<T>& x, const View<T>& out) {
    transform(out, [](auto v) { return select(v < 0, 0, v); }, x);
  }

  Workspace clipped_;
};

}  // namespace proxbase
