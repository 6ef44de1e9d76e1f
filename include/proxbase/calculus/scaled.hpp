#pragma once

#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// alpha · f(x), also written `alpha * f`.
///
/// Its prox is that of f at the step γ alpha. It has every oracle that f has. alpha > 0.
template <FunctionType F>
class Scaled : public Wrapper<Scaled<F>, F> {
 public:
  Scaled(F f, double alpha)
      : Wrapper<Scaled, F>("Scaled", std::move(f)),
        alpha_(this->require("alpha", alpha, kPositive)) {
    const int depth = this->traits().depth;
    this->declared_traits() = this->f().traits();
    this->declared_traits().depth = depth;
    this->declare_predictor(this->f().predictor_shape());
  }

  using Wrapper<Scaled, F>::f;
  [[nodiscard]] double alpha() const { return alpha_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return alpha_ * f().do_value(x, slack);
  }

  // It costs what f does, so the oracles may cut no blocks: a kernel of two passes cuts its own.
  template <class T>
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    if (gamma.is_scalar()) return prox_of_part<T>(x, gamma, out, with_value);
    return this->over_blocks(x.size, [&](Index offset, Index count) {
      return prox_of_part<T>(x.part(offset, count), gamma.part(offset), out.part(offset, count),
                             with_value);
    });
  }

  template <class T>
  bool do_framed_prox(View<const T> x, const Frame& frame, double gamma, View<T> out) const {
    return this->with_steps(x, Step<T>{gamma}, longer(), [&](Step<T> step) {
      return f().do_framed_prox(x, frame, step.scalar, out);
    });
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    this->with_steps(x, gamma, longer(), [&](Step<T> step) { f().do_prox_jvp(x, v, step, out); });
  }

  template <class T>
  double gradient_with(const Input<T>& x, const View<T>& out, bool with_value) const {
    const auto of_part = [&](const View<const T>& from, const View<T>& to) {
      const double value = gradient_of<T>(f(), from, to, with_value);
      amplify(to);
      return alpha_ * value;
    };
    // A loss may be given the stored entries of an iterate, which are fewer than those of `out`.
    if (!this->is_separable()) return of_part(x, out);
    return this->over_blocks(x.size, [&](Index offset, Index count) {
      return of_part(x.part(offset, count), out.part(offset, count));
    });
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    f().do_gradient_entries(x, out);
    amplify(out);
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    f().do_hessian_vec(x, v, out);
    amplify(out);
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    f().do_slope(x, side, out);
    amplify(out);
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    f().do_curvature(x, out);
    amplify(out);
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    const Temporary<T> reduced(gradient_, g.size);
    scale(g, 1 / alpha_, View<T>(reduced.data(), g));
    f().template do_kkt_violation<T>({reduced.data(), g}, out);
    amplify(per_coordinate(g, out));
  }

  template <class T>
  void do_lla_weights(View<const T> x, T* out) const {
    f().do_lla_weights(x, out);
    amplify(per_coordinate(x, out));
  }

  template <class T>
  void do_predictor(View<const T> x, View<T> out) const {
    f().do_predictor(x, out);
  }

  [[nodiscard]] double do_lipschitz() const { return alpha_ * f().do_lipschitz(); }

  void do_coordinate_lipschitz(View<double> out) const {
    f().do_coordinate_lipschitz(out);
    amplify(out);
  }

  [[nodiscard]] Scaled<Restricted<F>> do_restrict(const Entries& kept) const {
    return {f().do_restrict(kept), alpha_};
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return alpha_ * f().do_omitted_terms(kept);
  }

 private:
  [[nodiscard]] auto longer() const {
    return [alpha = alpha_](auto step) { return step * alpha; };
  }

  template <class T>
  PROXBASE_INLINE double prox_of_part(const Input<T>& x, Step<T> gamma, const View<T>& out,
                                      bool with_value) const {
    return alpha_ * this->with_steps(x, gamma, longer(), [&](Step<T> step) {
      return prox_of<T>(f(), x, step, out, with_value);
    });
  }

  template <class T>
  void amplify(const View<T>& values) const {
    scale<T>(values, alpha_, values);
  }

  template <class T>
  View<T> per_coordinate(const Entries& x, T* out) const {
    if (!this->coordinate_groups()) return {out, x};
    return {out,
            Entries{x.layout,
                    x.group == Entries::kNoGroup ? this->coordinates_shape(x.shape()).size() : 1}};
  }

  double alpha_;
  Workspace gradient_;
};

template <FunctionType F>
Scaled<F> operator*(double alpha, F f) {
  return {std::move(f), alpha};
}

}  // namespace proxbase
