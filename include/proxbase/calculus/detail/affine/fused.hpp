#pragma once

#include "proxbase/calculus/detail/affine/form.hpp"

namespace proxbase {

/// An AffineForm inside the loop of a separable core, so that both take one pass together.
class FusedForm {
 public:
  FusedForm() = default;

  FusedForm(const AffineForm& form, std::optional<FramedLoop> loop) : alpha_(form.alpha) {
    if (!loop || form.arrays() > 1) return;
    loop_ = std::move(loop);
    const auto offset = [&](const Parameter& p) {
      if (!p.is_uniform()) varying_ = p;
      return p.is_uniform() ? Frame::Offset{p.scalar(), 0} : Frame::Offset{0, 1};
    };
    b_ = offset(form.b);
    c_ = offset(form.c);
    const Frame::Offset center = offset(form.center);
    to_center_ = {center.constant - b_.constant, center.rate - b_.rate};

    // The loop adds up the value over alpha, in the precision of x, with the terms expanded about
    // b.
    const double slope = c_.constant - form.rho * to_center_.constant;
    linear_ = slope / alpha_;
    quadratic_ = form.rho / 2 / alpha_;
    const auto survives = [](double given, double ratio) {
      return given == 0 || (abs(ratio) > 1e-15 && abs(ratio) < 1e15);
    };
    has_value_ = loop_->has_value && form.is_uniform() && survives(slope, linear_) &&
                 survives(form.rho, quadratic_);
    linear_at_b_ = c_.constant * (b_.constant - form.anchor.scalar());
    square_at_b_ = form.rho / 2 * to_center_.constant * to_center_.constant;
    e_ = form.e.scalar();
    d_ = form.d;
  }

  [[nodiscard]] bool has_prox() const { return loop_.has_value(); }
  [[nodiscard]] bool has_value() const { return has_value_; }

  /// Here and in `prox`, a value that is not finite must be computed again the long way.
  template <class T>
  [[nodiscard]] double value(const View<const T>& x, double slack) const {
    const Frame frame{.after = b_, .linear = linear_, .quadratic = quadratic_, .slack = slack};
    return completed((*loop_)(Oracle::Value, frame, x, static_cast<T*>(nullptr)), x);
  }

  template <class T>
  double prox(const auto& core, const Input<T>& x, AffineForm::Contraction<double> by,
              const View<T>& out, bool with_value) const {
    const Frame frame{.slope = by.kept,
                      .step = Step<T>{by.step * alpha_}.rounded(),
                      .before = {by.pulled * to_center_.constant - by.step * c_.constant,
                                 by.pulled * to_center_.rate - by.step * c_.rate},
                      .after = b_,
                      .varying = varying_.is_uniform() ? nullptr : &varying_,
                      .linear = linear_,
                      .quadratic = quadratic_};
    const double framed = core.kernel_blocks(x.size, [&](Index first, Index count) {
      return (*loop_)(prox_oracle(with_value), frame, x.part(first, count), out.data + first);
    });
    return with_value ? completed(framed, x) : 0;
  }

 private:
  /// The value of the form, from that of the loop. It is NaN where the expansion about b has
  /// cancelled more than a few bits.
  [[nodiscard]] double completed(double framed, const Entries& x) const {
    const auto n = static_cast<double>(x.size);
    const double value = alpha_ * framed + n * linear_at_b_ + n * square_at_b_;
    if (n * (abs(linear_at_b_) + square_at_b_) > 4 * abs(value)) return kNaN;
    return value + n * e_ + x.share_of(d_);
  }

  std::optional<FramedLoop> loop_;
  bool has_value_ = false;
  /// The one array among b, c and the center, if there is one.
  Parameter varying_;
  Frame::Offset b_, c_, to_center_;
  double alpha_ = 1, e_ = 0, d_ = 0;
  /// The added terms of an entry: their coefficients about b, over alpha, and their values at b.
  double linear_ = 0, quadratic_ = 0, linear_at_b_ = 0, square_at_b_ = 0;
};

}  // namespace proxbase
