#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// The conjugate of a homogeneous convex f, which is the indicator of the points that the prox of f
/// takes to zero: the dual ball of a norm, or the polar of a cone. Its projection is x − prox(x).
template <FunctionType F>
class DualSet : public Wrapper<DualSet<F>, F, Function> {
 public:
  /// The prox of an iterative norm is too inexact to tell whether it is zero.
  static bool takes(const F& f) {
    return f.is_homogeneous() && (f.is_indicator() || !f.traits().iterative);
  }

  explicit DualSet(const F& f) : Wrapper<DualSet, F, Function>("Conjugate", f) {
    this->declare_properties({.proximable = true, .convex = true, .indicator = true});
    this->keep(f, {&Traits::separable, &Traits::sign_invariant});
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const Temporary<T> space(excess_, x.size);
    const View<T> excess(space.data(), x);
    this->f().do_prox(x, Step<T>{}, excess);
    if (!this->is_separable()) {
      return indicator_of(norm_l2<T>(excess) -
                          (kMembership<T> * norm_l2<T>(x) + slack * std::sqrt(x.size)));
    }
    const auto term = [slack](auto v, auto p) {
      return select(abs(p) > abs(v) * kMembership<T> + slack, kInfinity, zero_or_nan(v));
    };
    return sum_of(x, term, excess.data);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> /*gamma*/, const View<T>& out,
                     bool with_value) const {
    const Traits& traits = this->traits();
    if (std::same_as<T, double> || traits.separable || traits.calls_back || traits.iterative) {
      project<T>(x, out);
    } else {
      // The difference loses as many digits as x is larger than the result, so floats are widened.
      const View<double> wide(wide_.take<double>(x.size), x);
      std::ranges::copy(x, wide.data);
      project<double>(wide, wide);
      std::ranges::copy(wide, out.data);
    }
    return with_value ? indicator_at_projection<T>(out) : 0;
  }

 private:
  /// From afar, rounding may leave the result outside the set. Projecting that again mends it.
  template <class T>
  void project(View<const T> x, const View<T>& out) const {
    constexpr double kAfar = 1 / (64 * kMembership<T>);
    const Temporary<T> space(excess_, x.size);
    for (double from = norm_linf<T>(x);; x = out) {
      this->f().do_prox(x, Step<T>{}, View<T>(space.data(), x));
      transform(out, std::minus<>(), x, space.data());
      const double reached = norm_linf<T>(out);
      if (!(reached > 0 && kAfar * reached < std::exchange(from, reached))) return;
    }
  }

  Workspace excess_;
  Workspace wide_;
};

}  // namespace proxbase
