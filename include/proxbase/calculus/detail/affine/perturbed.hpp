#pragma once

#include "proxbase/calculus/wrapper.hpp"
#include "proxbase/separable/linear_function.hpp"
#include "proxbase/separable/sqr_norm_l2.hpp"

namespace proxbase {

/// f plus a separable quadratic `Term` of the same curvature in every entry. Completing the square,
/// its prox is that of f, at a shorter step, after that of the term.
template <class Derived, FunctionType F, class Term>
class Perturbed : public Wrapper<Derived, F> {
 public:
  using Wrapper<Derived, F>::f;

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return f().do_value(x, slack) + term_.do_value(x, 0);
  }

  template <class T>
  double prox_with(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    const auto in_one_pass = [&](Step<T> step) {
      return f().do_framed_prox(x, frame(gamma), step.scalar, out);
    };
    if (!with_value && gamma.is_scalar() && shortened(x, gamma, in_one_pass)) return 0;
    BlockBuffer<T> buffer;
    const View<T> moved = this->argument_space(out, buffer);
    move<T>(x, gamma, moved);
    const double value = shortened(
        x, gamma, [&](Step<T> step) { return prox_of<T>(f(), moved, step, out, with_value); });
    return with_value ? value + term_.template do_value<T>(out, 0) : 0;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    BlockBuffer<T> buffer;
    const View<T> moved = this->argument_space(out, buffer);
    const Temporary<T> direction(addend_, x.size);
    move<T>(x, gamma, moved);
    transform(
        View<T>(direction.data(), x),
        [curvature = term_.do_lipschitz()](auto along, auto step) {
          return along / (1 + step * curvature);
        },
        v, gamma);
    shortened(x, gamma, [&](Step<T> step) {
      f().template do_prox_jvp<T>(moved, {direction.data(), x}, step, out);
    });
  }

  template <class T>
  double gradient_with(const Input<T>& x, const View<T>& out, bool with_value) const {
    double value = 0;
    add_up(out,
           [&](const auto& part, View<T> to) { value += gradient_of<T>(part, x, to, with_value); });
    return value;
  }

  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    add_up(out, [&](const auto& part, View<T> to) { part.do_gradient_entries(x, to); });
  }

  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    add_up(out, [&](const auto& part, View<T> to) { part.do_hessian_vec(x, v, to); });
  }

  template <class T>
  void do_slope(View<const T> x, Side side, View<T> out) const {
    add_up(out, [&](const auto& part, View<T> to) { part.do_slope(x, side, to); });
  }

  template <class T>
  void do_curvature(View<const T> x, View<T> out) const {
    add_up(out, [&](const auto& part, View<T> to) { part.do_curvature(x, to); });
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    const Temporary<T> space(addend_, g.size);
    const View<T> total(space.data(), g);
    std::ranges::fill(total, 0);
    term_.template do_gradient<T>(total, total);
    combine<T>(total, 1, total, 1, g);
    f().template do_kkt_violation<T>(total, out);
  }

  template <class T>
  void do_predictor(View<const T> x, View<T> out) const {
    f().do_predictor(x, out);
  }

  [[nodiscard]] double do_lipschitz() const { return f().do_lipschitz() + term_.do_lipschitz(); }

  void do_coordinate_lipschitz(View<double> out) const {
    add_up(out, [&](const auto& part, View<double> to) { part.do_coordinate_lipschitz(to); });
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    return f().do_omitted_terms(kept) + term_.do_omitted_terms(kept);
  }

 protected:
  Perturbed(std::string_view name, F f, Term term)
      : Wrapper<Derived, F>(name, std::move(f)), term_(std::move(term)) {
    this->declare_arguments_of(term_);
    this->declare_predictor(this->f().predictor_shape());
    Traits& traits = this->declared_traits();
    traits.indicator = false;
    traits.nondecreasing = this->f().is_nondecreasing() && term_.is_nondecreasing();
    traits.submodular = this->f().traits().submodular;
    traits.preserves_zeros &= term_.preserves_zeros();
    traits.permutation_invariant &= term_.is_permutation_invariant();
    traits.sign_invariant &= term_.is_sign_invariant();
    traits.of_singular_values &= term_.is_sign_invariant();
    traits.homogeneous &= term_.is_homogeneous();
  }

  [[nodiscard]] const Term& term() const { return term_; }

 private:
  static const Parameter& parameter_of(const LinearFunction& term) { return term.c(); }
  static const Parameter& parameter_of(const SqrNormL2& term) { return term.center(); }

  /// The prox of the term is linear in x and in its parameter, so two values of it tell all.
  template <class T>
  [[nodiscard]] Frame frame(Step<T> gamma) const {
    const double step = gamma.rounded();
    return {{term_.rule().prox(1.0, step, 0.0), term_.rule().prox(0.0, step, 1.0), 0},
            parameter_of(term_)};
  }

  template <class T>
  void move(const Input<T>& x, Step<T> gamma, const View<T>& to) const {
    if (gamma.is_scalar()) {
      const auto [factors, offset] = frame(gamma);
      return transform(
          to, [factors = factors](auto... v) { return factors.enter(v...); }, x, offset);
    }
    const auto& groups = this->coordinate_groups();
    if (groups && !groups->covers(x.shape().size())) {
      fail(this->name(),
           "a step per group leaves none for the entries in no group; gamma must be one number");
    }
    term_.do_prox(x, gamma, to);
  }

  template <class T, class Use>
  auto shortened(const Entries& x, Step<T> gamma, const Use& use) const {
    const double curvature = term_.do_lipschitz();
    if (curvature == 0) return use(gamma);
    return this->with_steps(
        x, gamma, [curvature](auto step) { return 1 / (1 / step + curvature); }, use);
  }

  /// Writes the sum of what `write(part, to)` gives for the term and for f.
  template <class T, class Write>
  void add_up(const View<T>& out, const Write& write) const {
    const Temporary<T> addend(addend_, out.size);
    write(term_, View<T>(addend.data(), out));
    write(f(), out);
    combine<T>(out, 1, out, 1, {addend.data(), out});
  }

  Term term_;
  Workspace addend_;
};

}  // namespace proxbase
