#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// alpha · f(x / alpha), the conjugate of alpha times the conjugate of f. It divides by alpha and
/// multiplies back, so that a bound r of f becomes exactly alpha · r.
template <FunctionType F>
class Perspective : public Wrapper<Perspective<F>, F> {
 public:
  Perspective(const F& f, double alpha) : Wrapper<Perspective, F>("Conjugate", f), alpha_(alpha) {
    this->keep_under_scaling(alpha);
    this->keep(f, {&Traits::submodular});
  }

  template <class T>
  PROXBASE_INLINE double forward(KernelCall<T> call) const {
    // These take a gradient, and the slopes at zero are those of f.
    if (call.oracle == Oracle::KktViolation) return call.run(this->f());
    const auto reduce = [alpha = alpha_](auto v) { return v / alpha; };
    call.slack /= alpha_;
    const double value = this->run_at(call, reduce, reduce);
    if (call.writes() == Writes::Point) scale<T>(call.out, alpha_, call.out);
    if (call.writes() == Writes::Curvatures) transform(call.out, reduce, call.out);
    return alpha_ * value;
  }

  [[nodiscard]] double do_lipschitz() const { return this->f().do_lipschitz() / alpha_; }

 private:
  double alpha_;
};

}  // namespace proxbase
