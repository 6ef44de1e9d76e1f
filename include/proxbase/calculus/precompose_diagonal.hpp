#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// f(a ⊙ x + b), for a number a or a separable f.
///
/// Its prox is that of f at a ⊙ x + b with the step γ a², mapped back. No entry of a is zero.
template <FunctionType F>
class PrecomposeDiagonal : public Wrapper<PrecomposeDiagonal<F>, F> {
 public:
  PrecomposeDiagonal(const F& f, const Parameter& a, const Parameter& b = 0.0)
      : Wrapper<PrecomposeDiagonal, F>("PrecomposeDiagonal", f),
        a_(this->require("a", a, kNonzero)),
        b_(this->require("b", b, kFinite)) {
    this->expect(a.is_uniform() || (f.is_separable() && f.traits().many_steps), "f", f,
                 "separable if a varies");
    this->keep_under_scaling(a, b);
  }

  [[nodiscard]] const Parameter& a() const { return a_; }
  [[nodiscard]] const Parameter& b() const { return b_; }

  /// The chain rule.
  template <class T>
  double forward(KernelCall<T> call) const {
    call.slack = max_a_ * call.slack + 4 * kEpsilon<T> * max_b_;
    const auto image = [](auto v, auto a, auto b) { return multiply_add(v, a, b); };
    const double value = this->run_at(call, image, kTimesSquare, a_, b_);
    const auto back = [](auto z, auto a, auto b) { return (z - b) / a; };
    if (call.writes() == Writes::Point) transform(call.out, back, call.out, a_, b_);
    if (call.writes() == Writes::Slopes) transform(call.out, std::multiplies<>(), call.out, a_);
    if (call.writes() == Writes::Curvatures) transform(call.out, kTimesSquare, call.out, a_);
    return value;
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    this->slope_across_signs(x, side, a_, out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    if (this->is_separable()) return Function<PrecomposeDiagonal>::do_kkt_violation(g, out);
    this->scaled_kkt_violation(g, a_.scalar(), out);
  }

  [[nodiscard]] double do_lipschitz() const {
    return kTimesSquare(this->f().do_lipschitz(), max_a_);
  }

  [[nodiscard]] PrecomposeDiagonal<Restricted<F>> do_restrict(const Entries& kept) const {
    return {this->restricted(kept, max_b_ == 0), a_.take(kept), b_.take(kept)};
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return max_b_ > 0 ? Function<PrecomposeDiagonal>::do_omitted_terms(kept)
                      : this->f().do_omitted_terms(kept);
  }

 private:
  static constexpr auto kTimesSquare = [](auto v, auto a, auto... /*b*/) { return v * a * a; };

  Parameter a_;
  Parameter b_;
  double max_a_ = largest_magnitude(a_);
  double max_b_ = largest_magnitude(b_);
};

}  // namespace proxbase
