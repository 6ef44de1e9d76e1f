#pragma once

#include "proxbase/calculus/detail/affine/fused.hpp"
#include "proxbase/calculus/detail/affine/parts.hpp"
#include "proxbase/calculus/wrapper.hpp"

namespace proxbase {

/// An AffineForm around a function. Scaled, Tilt, Translate and Regularize all fold into one, so a
/// chain of them costs what one of them does.
template <FunctionType F>
class Affine : public Wrapper<Affine<F>, F> {
  using Base = Wrapper<Affine, F>;

 public:
  using Core = F;

  /// `name` is that of the function which holds it as a part.
  Affine(std::string_view name, const F& core, const AffineForm& form) : Base(name, core) {
    this->declare_parameter("the parameters", form.shape());
    adopt(form);
  }

  [[nodiscard]] const F& core() const { return Base::f(); }
  [[nodiscard]] const AffineForm& form() const { return form_; }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    if (only_scales_) return form_.alpha * value_of_core(x, slack);
    if (fused_.has_value()) {
      const double value = fused_.value(x, slack + 2 * kEpsilon<T> * largest_shift_);
      if (std::isfinite(value) || (value == kInfinity && core().is_indicator())) return value;
    }
    return value_in_passes(x, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    if (!gamma.is_scalar()) return prox_in_passes<T>(x, gamma, out, with_value);
    if (only_scales_) {
      const Step<T> step{Step<double>{gamma.scalar * form_.alpha}.rounded()};
      return form_.alpha * core().kernel_blocks(x.size, [&](Index first, Index count) {
        return prox_of<T>(core(), x.part(first, count), step, out.part(first, count), with_value);
      });
    }
    if (with_value ? !fused_.has_value() : !fused_.has_prox())
      return prox_in_passes<T>(x, gamma, out, with_value);
    const double value = fused_.prox<T>(core(), x, contraction<T>()(gamma.scalar), out, with_value);
    return std::isfinite(value) ? value : value_in_passes<T>(out, 0);
  }

  /// See `run_short`.
  template <Oracle O, class T>
    requires(O == Oracle::Value || O == Oracle::Prox)
  PROXBASE_INLINE double on_short_vector(const T* x, Index n, double gamma, T* out) const {
    if (!only_scales_) return run_short_apart<O>(*this, x, n, gamma, out);
    return form_.alpha *
           run_short<O>(core(), x, n, Step<double>{gamma * form_.alpha}.rounded(), out);
  }

  /// Vectors that follow one another are the rows of a matrix, over which the form broadcasts.
  template <class T>
  std::optional<double> do_on_fibers(const FibersCall<T>& call) const {
    const auto of_core = [&](const Fibers<T>& some, double step) {
      auto value = core().do_on_fibers(FibersCall<T>{call.oracle, some, step, call.slack});
      if (value) *value *= form_.alpha;
      return value;
    };
    const Fibers<T>& fibers = call.fibers;
    if (only_scales_) return of_core(fibers, Step<double>{call.gamma * form_.alpha}.rounded());
    if (call.oracle == Oracle::Value || fibers.stride != 1 || !of_core(fibers.part(0, 0), 1))
      return std::nullopt;
    const Layout rows{{fibers.count, fibers.length}};
    const View<T> out(fibers.out, rows);
    const auto of_moved = [&](View<const T> at, Step<T> step) {
      return of_core({at.data, out.data, fibers.count, fibers.length}, step.scalar).value_or(kNaN);
    };
    const double value = at_prox_argument<T>({fibers.x, rows}, {call.gamma}, out, of_moved);
    if (form_.is_shifted()) transform(out, std::plus<>(), Input<T>(out), form_.b);
    if (call.oracle == Oracle::Prox) return 0;
    return value + form_.added_value<T>(out) + form_.d * static_cast<double>(fibers.count - 1);
  }

  template <class T>
  PROXBASE_NOINLINE double gradient_kernel(const Input<T>& x, const View<T>& out,
                                           bool with_value) const {
    return this->over_blocks(x.size, [&](Index first, Index count) {
      const View<const T> block = x.part(first, count);
      const double added = with_value ? form_.added_value(block) : 0;
      return added + forward<T>({gradient_oracle(with_value), block, out.part(first, count)});
    });
  }

  /// The derivatives and the predictor: those of the core at x − b, completed.
  template <class T>
  PROXBASE_NOINLINE double forward(KernelCall<T> call) const {
    const View<T> out = call.out;
    // The slope of the square needs x after `out`, which may be x, has been written.
    const bool keeps_x = form_.rho > 0 && call.writes() == Writes::Slopes;
    const Temporary<T> kept(other_, keeps_x ? out.size : 0);
    if (keeps_x) {
      const View<T> copy(kept.data(), out);
      call.oracle == Oracle::GradientEntries ? detail::pick_entries<T>(call.x, copy)
                                             : assign<T>(copy, call.x);
    }
    const Temporary<T> space(shifted_, form_.is_shifted() ? call.x.size : 0);
    call.x = shifted(call.x, space.data());
    const double value = form_.alpha * call.run(core());
    if (call.writes() == Writes::Slopes) form_.complete_slopes(kept.data(), out);
    if (call.writes() == Writes::Curvatures) form_.complete_curvatures(call.v, out);
    if (call.writes() == Writes::PerCoordinate)
      this->scale_coordinates(call.x, form_.alpha, out.data);
    return value;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    const Temporary<T> space(other_, x.size);
    const auto damped = [rho = form_.rho](auto along, auto step) {
      return along * AffineForm::contraction(step, rho).kept;
    };
    if (form_.rho > 0) transform(View<T>(space.data(), x), damped, v, gamma);
    at_prox_argument<T>(x, gamma, out, [&](View<const T> at, Step<T> step) {
      core().template do_prox_jvp<T>(at, {form_.rho > 0 ? space.data() : v.data, x}, step, out);
    });
  }

  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    if (form_.is_shifted()) {
      if (!this->is_separable())
        this->lacks("kkt_violation, since its groups have their kinks away from zero");
      return Function<Affine>::do_kkt_violation(g, out);
    }
    const auto plus_slope_at_zero = [rho = form_.rho](auto v, auto c, auto center) {
      return v + (c - center * rho);
    };
    this->scaled_kkt_violation(g, form_.alpha, out, plus_slope_at_zero, form_.c, form_.center);
  }

  template <class T>
  void do_group_descent(View<const T> x, View<const T> g, T* out) const {
    const Temporary<T> reduced(other_, x.size);
    const Temporary<T> space(shifted_, x.size);
    const auto of_core = [rho = form_.rho, alpha = form_.alpha](auto slope, auto v, auto c,
                                                                auto center) {
      return (slope + multiply_add(v - center, rho, c)) / alpha;
    };
    transform(View<T>(reduced.data(), x), of_core, g, x, form_.c, form_.center);
    core().template do_group_descent<T>(shifted(x, space.data()), {reduced.data(), x}, out);
    *out *= static_cast<T>(form_.alpha);
  }

  template <class T>
  double do_at_nonzeros(const AtNonzeros<T>& at) const {
    const double value = core().do_at_nonzeros(at);
    if (at.call.writes() == Writes::Slopes) scale<T>(at.call.out, form_.alpha, at.call.out);
    return form_.alpha * value;
  }

  void do_terms(View<const double> x, View<double> out) const {
    // The terms of the core take no slack, which the rounding of a shift needs.
    if (form_.is_shifted()) return Base::do_terms(x, out);
    core().do_terms(x, out);
    for (Index i = 0; i < x.size; ++i)
      out[i] = form_.alpha * out[i] + form_.added_value(x.part(i, 1));
  }

  [[nodiscard]] double do_lipschitz() const {
    return form_.alpha * core().do_lipschitz() + form_.rho;
  }

  [[nodiscard]] Affine<Restricted<F>> do_restrict(const Entries& kept) const {
    return {this->name(), this->restricted(kept, !form_.is_shifted()), form_.restricted(kept)};
  }

  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    if (form_.is_shifted()) return Base::do_omitted_terms(kept);
    const double own = form_.alpha * core().do_omitted_terms(kept);
    if (!form_.adds_terms()) return own;
    return own + this->sum_over_omitted(
                     kept, [&](View<const double> zeros) { return form_.added_value(zeros); });
  }

  [[nodiscard]] AnyFunction do_on_pairs(ToPairs convert) const {
    AffineForm real = form_.for_complex();
    real.is_complex = false;
    return Affine<AnyFunction>(this->name(), convert(core()), real);
  }

 protected:
  /// Takes the core and the form of `given`. The constructor that calls this must then `fold`.
  template <FunctionType G>
  Affine(std::string_view name, const G& given) : Affine(name, given, affine_parts(given)) {}

  /// Replaces the form by `change` of it.
  template <class G, class Change>
  void fold(const G& given, const Change& change) {
    const AffineForm folded = change(form_);
    if (folded.is_in_range()) return adopt(folded);
    if constexpr (std::same_as<F, AnyFunction>) {
      this->work_through(given);
      adopt(change(AffineForm()));
    } else {
      fail(this->name(), "its parameters overflow when combined with those of ", given.name());
    }
  }

 private:
  Affine(std::string_view name, const Description& given, AffineParts<F> parts)
      : Base(name, given, std::move(parts.core)), form_(std::move(parts.form)) {}

  PROXBASE_NOINLINE void adopt(const AffineForm& form) {
    form_ = form;
    only_scales_ = form.only_scales();
    largest_shift_ = largest_magnitude(form.b);
    largest_slope_ = largest_magnitude(form.c);
    this->declare_properties(form.properties_around(core()));
    if (form.is_complex || this->traits().complex_data) this->declare_complex_data();
    this->declare_groups_of(core());
    this->declare_predictor(core().predictor_shape());
    if (only_scales_) return void(this->declared_traits().cost = core().traits().cost);
    fused_ = FusedForm(form, core().do_framed_loop());
  }

  /// The contraction as a function of the step. A step whose products with c and alpha overflow T
  /// acts as the largest whose products do not, so that the two keep their ratio.
  template <class T>
  [[nodiscard]] auto contraction() const {
    return [rho = form_.rho, alpha = form_.alpha, slope = largest_slope_](auto gamma) {
      constexpr double kLargest = std::numeric_limits<T>::max();
      auto by = AffineForm::contraction(gamma, rho);
      const auto may_overflow = by.step * slope > std::sqrt(kLargest);
      if (!any(may_overflow)) return by;
      const double longest = kLargest / max(max(alpha, slope), 1.0) / 2;
      by.step = select(may_overflow, min(by.step, longest), by.step);
      return by;
    };
  }

  template <class T>
  double value_of_core(const View<const T>& x, double slack) const {
    return core().kernel_blocks(x.size, [&](Index first, Index count) {
      return core().do_value(x.part(first, count), slack);
    });
  }

  template <class T>
  PROXBASE_NOINLINE double value_in_passes(const View<const T>& x, double slack) const {
    if (x.size > kBlock && this->works_in_blocks()) {
      return this->over_blocks(x.size, [&](Index first, Index count) {
        return value_in_passes(x.part(first, count), slack);
      });
    }
    const double value = form_.is_shifted() ? shifted_value(x, slack) : core().do_value(x, slack);
    return form_.alpha * value + form_.added_value(x);
  }

  /// The core at x − b. A proximal point was rounded when b was added to it. Where x is much
  /// smaller than b, that rounding goes with x, and the rest is within every set's own tolerance.
  template <class T>
  double shifted_value(const View<const T>& x, double slack) const {
    const Temporary<T> space(shifted_, x.size);
    const auto value = [&](double size) {
      return core().template do_value<T>({space.data(), x}, slack + 2 * kEpsilon<T> * size);
    };
    const bool measures = !form_.b.is_uniform() && !this->is_smooth();
    if (measures && (!this->is_convex() || core().is_indicator()))
      return value(min(largest_shift_, subtract_and_measure(x, form_.b, space.data())));
    transform(View<T>(space.data(), x), std::minus<>(), x, form_.b);
    // A finite value of a convex function needs no allowance, and so no measuring.
    const double first = value(measures ? 0 : largest_shift_);
    return first < kInfinity || !measures ? first : value(min(largest_shift_, norm_linf<T>(x)));
  }

  template <class T>
  PROXBASE_NOINLINE double prox_in_passes(const Input<T>& x, Step<T> gamma, const View<T>& out,
                                          bool with_value) const {
    return this->over_blocks(x.size, [&](Index first, Index count) {
      const View<T> to = out.part(first, count);
      const double value = at_prox_argument<T>(
          x.part(first, count), gamma.part(first), to, [&](View<const T> at, Step<T> step) {
            return prox_of<T>(core(), at, step, to, with_value);
          });
      if (form_.is_shifted()) transform(to, std::plus<>(), Input<T>(to), form_.b);
      return with_value ? form_.alpha * value + form_.added_value<T>(to) : 0;
    });
  }

  /// Calls `use` with the point and the step at which the core must take its prox.
  template <class T, class Use>
  auto at_prox_argument(View<const T> x, Step<T> gamma, const View<T>& out, const Use& use) const {
    const auto contract = contraction<T>();
    BlockBuffer<T> buffer;
    if (form_.has_slope()) {
      const View<T> moved = this->argument_space(out, buffer);
      const auto move = [](auto by, auto v, auto center, auto c, auto b) {
        return multiply_add(v - b, by.kept, (center - b) * by.pulled - c * by.step);
      };
      if (gamma.is_scalar()) {
        auto by = contract(gamma.scalar);
        const Step<T> step{Step<double>{by.step * form_.alpha}.rounded()};
        by.step = min(by.step, double{std::numeric_limits<T>::max()});
        transform(
            moved, [=](auto... v) { return move(by, v...); }, x, form_.center, form_.c, form_.b);
        return use(moved, step);
      }
      require_a_step_for_each_entry(x);
      const auto own_step = [=](auto step, auto... v) { return move(contract(step), v...); };
      transform(moved, own_step, gamma.entries, x, form_.center, form_.c, form_.b);
      x = moved;
    } else if (form_.is_shifted()) {
      x = shifted(x, this->argument_space(out, buffer).data);
    }
    const auto inner = [=, alpha = form_.alpha](auto step) { return contract(step).step * alpha; };
    return this->with_steps(x, gamma, inner, [&](Step<T> step) { return use(x, step); });
  }

  void require_a_step_for_each_entry(const Entries& x) const {
    const auto& groups = this->coordinate_groups();
    if (groups && !groups->covers(x.shape().size()))
      fail(this->name(),
           "a step per group leaves none for the entries in no group; gamma must be one number");
  }

  /// x − b, in `space` unless b is zero.
  template <class T>
  View<const T> shifted(const View<const T>& x, T* space) const {
    if (!form_.is_shifted()) return x;
    transform(View<T>(space, x), std::minus<>(), x, form_.b);
    return {space, x};
  }

  AffineForm form_;
  bool only_scales_ = false;
  double largest_shift_ = 0;
  double largest_slope_ = 0;
  FusedForm fused_;
  Workspace shifted_;
  Workspace other_;
};

}  // namespace proxbase
