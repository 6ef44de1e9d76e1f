#pragma once

#include <vector>

#include "proxbase/core/array/sweep.hpp"
#include "proxbase/core/function/convergence.hpp"
#include "proxbase/core/function/description.hpp"
#include "proxbase/core/function/framed_loop.hpp"

namespace proxbase {

/// How fast g·t + f(t) falls as t leaves a point where f has these one-sided slopes.
template <Real V>
V steepest_descent(V g, V left, V right) {
  return max(-(g + right), g + left);
}

/// 0, or NaN where x is: the term of an indicator inside its set.
template <Real V>
V zero_or_nan(V x) {
  return min(abs(x), 0);
}

template <class T>
double indicator_at_projection(const Input<T>& z) {
  return sum_of(z, [](auto v) { return zero_or_nan(v); });
}

template <class T>
void write_magnitudes(const Input<T>& x, const View<T>& out) {
  transform(out, [](auto v) { return abs(v); }, x);
}

/// Writes `value` in each entry, or NaN where x is.
template <class T>
void write_constant(double value, const Input<T>& x, const View<T>& out) {
  transform(out, [value](auto v) { return zero_or_nan(v) + value; }, x);
}

namespace detail {

/// With `in_blocks` false, `to_slopes` sees all the entries at once, on the calling thread.
template <class T>
void kkt_from_slopes(const Input<T>& g, T* out, bool in_blocks,
                     FunctionRef<void(View<T>, Side)> to_slopes) {
  const auto of_block = [&](Index offset, Index count) {
    const View<const T> block = g.part(offset, count);
    const auto at_zero = [&](Side side, const Temporary<T>& space) {
      std::fill_n(space.data(), count, 0);
      to_slopes({space.data(), block}, side);
      return space.data();
    };
    const std::array<Workspace, 2> beyond_a_block;
    transform(
        View<T>(out + offset, block), [](auto... v) { return steepest_descent(v...); }, block,
        at_zero(Side::Left, {beyond_a_block[0], count}),
        at_zero(Side::Right, {beyond_a_block[1], count}));
    return 0.0;
  };
  in_blocks ? sum_blocks(g.size, 1, of_block) : of_block(0, g.size);
}

/// Adds up `visit(zeros)` over lists of those of the first `size` entries that `kept` leaves out,
/// at most `most` a time.
PROXBASE_NOINLINE inline double sum_omitted(const Entries& kept, Index size, Index most,
                                            FunctionRef<double(View<const double>)> visit) {
  std::vector<Index> sorted(kept.indices, kept.indices + kept.size);
  std::ranges::sort(sorted);
  const std::vector<double> zeros(std::min(most, size));
  std::vector<Index> omitted;
  double total = 0;
  auto next_kept = sorted.begin();
  for (Index i = 0; i < size; ++i) {
    next_kept != sorted.end() && *next_kept == i ? void(++next_kept) : omitted.push_back(i);
    if (std::ssize(omitted) < most && (i + 1 < size || omitted.empty())) continue;
    total += visit({zeros.data(), Entries::listed(*kept.layout, omitted)});
    omitted.clear();
  }
  return total;
}

/// Copies into the listed view `to` those entries of the whole array `from`.
template <class T>
void pick_entries(const Input<T>& from, const View<T>& to) {
  for (Index i = 0; i < to.size; ++i) to[i] = from[from.layout->position(to.indices[i])];
}

template <class T>
void multiply_by(const View<T>& out, const Input<T>& factors) {
  transform(out, [](auto a, auto b) { return a * b; }, out, factors);
}

}  // namespace detail

/// The contract between a function and the oracles of Function. `Derived` writes `do_value` and
/// whichever other kernels its traits promise; the rest keep these defaults.
///
/// A kernel trusts its arguments: `check` has accepted their layout, all views stand for the same
/// entries, and `out` is either the memory of the input or apart from it. A separable function may
/// be given any part of an array, on several threads at once, and a group penalty one group. A
/// kernel that throws does so before it writes.
///
///     template <class T> double do_value(View<const T> x, double slack) const;
///
/// `slack` is the absolute error that wrappers' rounding may have put in each entry of x. A point
/// that close to the domain counts as inside.
///
/// The prox is one kernel, written in either of two forms: `do_prox`, or `prox_kernel` where the
/// value at the result comes cheaply along. Each form is derived from the other, and likewise for
/// the gradient.
template <class Derived>
class Kernels : public Description {
 public:
  /// The class whose kernels these are. Classes derived from that add only names and properties.
  using Self = Derived;

  /// Refuses a layout that the function cannot take.
  void check(const Layout& x) const { check_shape(x.shape); }

  /// The same for a caller who is about to run a kernel on real numbers.
  PROXBASE_INLINE void check_real(const Layout& x) const {
    require_real_data();
    self().check(x);
  }

  template <class T>
  PROXBASE_INLINE void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    if constexpr (is_default(&Derived::template prox_kernel<T>)) {
      lacks("prox");
    } else {
      prox_of<T>(self(), x, gamma, out, false);
    }
  }

  /// Returns the value at the proximal point; any number will do if it is not wanted.
  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    self().do_prox(x, gamma, out);
    if (!with_value) return 0;
    return is_indicator() ? indicator_at_projection<T>(out) : self().template do_value<T>(out, 0);
  }

  /// Runs a call on many short vectors and adds up the values, if there is a quicker way than one
  /// by one. By default that is a formula for `map_fibers`, from `value_in_lanes(slack)` and
  /// `prox_in_lanes(gamma)`.
  template <class T>
  std::optional<double> do_on_fibers([[maybe_unused]] const FibersCall<T>& call) const {
    if constexpr (requires { self().prox_in_lanes(call.gamma); }) {
      const auto alone = [&](Index /*j*/, T* x) {
        const View<T> fiber(x, kShortLayouts[call.fibers.length]);
        return call.oracle == Oracle::Value ? self().template do_value<T>(fiber, call.slack)
                                            : prox_of<T>(self(), fiber, {call.gamma}, fiber,
                                                         gives_value_and_array(call.oracle));
      };
      if (call.oracle == Oracle::Value)
        return map_fibers<T, false>(call.fibers, for_every_fiber(self().value_in_lanes(call.slack)),
                                    alone);
      return map_fibers<T>(call.fibers, for_every_fiber(self().prox_in_lanes(call.gamma)), alone);
    } else {
      return std::nullopt;
    }
  }

  /// Writes the derivative of the prox at x along v. `out` is apart from v, and from x too unless
  /// the function is separable.
  template <class T>
  void do_prox_jvp(View<const T> /*x*/, View<const T> /*v*/, Step<T> /*gamma*/,
                   View<T> /*out*/) const {
    lacks("prox_jvp");
  }

  template <class T>
  void do_gradient(View<const T> x, View<T> out) const {
    if constexpr (is_default(&Derived::template gradient_kernel<T>)) {
      lacks("gradient");
    } else {
      gradient_of<T>(self(), x, out, false);
    }
  }

  template <class T>
  double gradient_kernel(const Input<T>& x, const View<T>& out, bool with_value) const {
    const double value = with_value ? self().do_value(x, 0) : 0;
    self().do_gradient(x, out);
    return value;
  }

  /// An oracle at an array given by its nonzeros. A prox is written at the same entries and is zero
  /// elsewhere; any other result is as for the whole array.
  template <class T>
  double do_at_nonzeros(const AtNonzeros<T>& /*at*/) const {
    lacks("kernel for the nonzeros of an iterate");
    return 0;
  }

  /// Separable functions: their loop, for a caller who wants to do more in the same pass.
  [[nodiscard]] std::optional<FramedLoop> do_framed_loop() const { return std::nullopt; }

  [[nodiscard]] double do_lipschitz() const { return kInfinity; }

  /// Writes the partial derivatives at the entries that `out` lists. `out` is apart from x.
  template <class T>
  void do_gradient_entries(View<const T> x, View<T> out) const {
    if (!is_separable()) lacks("gradient_entries");
    detail::pick_entries<T>(x, out);
    self().template do_gradient<T>(out, out);
  }

  /// Writes the Hessian at x times v. `out` is apart from both.
  template <class T>
  void do_hessian_vec(View<const T> x, View<const T> v, View<T> out) const {
    if (!is_separable()) lacks("hessian_vec");
    self().do_curvature(x, out);
    detail::multiply_by<T>(out, v);
  }

  /// Writes for each entry a Lipschitz constant of its partial derivative along that entry.
  void do_coordinate_lipschitz(View<double> out) const {
    std::ranges::fill(out, self().do_lipschitz());
  }

  /// Writes the linear predictor, an array of `predictor_shape()` that is apart from x.
  template <class T>
  void do_predictor(View<const T> /*x*/, View<T> /*out*/) const {
    lacks("predictor");
  }

  /// Separable functions: the value of each term. `out` is apart from x.
  void do_terms(View<const double> x, View<double> out) const {
    for (Index i = 0; i < x.size; ++i) out[i] = self().do_value(x.part(i, 1), 0);
  }

  /// Separable functions: the second derivative of each term, away from its kinks.
  template <class T>
  void do_curvature(View<const T> /*x*/, View<T> /*out*/) const {
    lacks("second derivative");
  }

  /// Separable functions: the one-sided derivative of each term; −∞ left of the domain and +∞
  /// right of it.
  template <class T>
  void do_slope(View<const T> /*x*/, Side /*side*/, View<T> /*out*/) const {
    lacks("slopes");
  }

  /// Writes one number per entry of g, or per group.
  template <class T>
  void do_kkt_violation(View<const T> g, T* out) const {
    detail::kkt_from_slopes<T>(g, out, !traits().calls_back, [&](View<T> x, Side side) {
      self().template do_slope<T>(x, side, x);
    });
  }

  /// Group penalties: the violation of one group where it is x, which need not be zero.
  template <class T>
  void do_group_descent(View<const T> /*x*/, View<const T> /*g*/, T* /*out*/) const {
    lacks("kkt_violation at a point");
  }

  /// Writes one number per entry of x, or per group.
  template <class T>
  void do_lla_weights(View<const T> x, T* out) const {
    const View<T> weights(out, x);
    write_magnitudes<T>(x, weights);
    self().template do_slope<T>(weights, Side::Right, weights);
  }

  [[nodiscard]] double do_value_entry(double v, Index i, const Shape& shape) const {
    const Layout layout{shape};
    return self().template do_value<double>({&v, Entries::listed(layout, {&i, 1})}, 0);
  }

  [[nodiscard]] double do_prox_entry(double v, Index i, const Shape& shape, double gamma) const {
    const Layout layout{shape};
    const View<double> entry(&v, Entries::listed(layout, {&i, 1}));
    self().template do_prox<double>(entry, {gamma}, entry);
    return v;
  }

  /// The function of the listed entries, a vector, with the others at zero. It may be of any type.
  /// It leaves out the terms of a separable function at those others.
  [[nodiscard]] Derived do_restrict(const Entries& /*kept*/) const { lacks("restrict"); }

  /// The sum of the terms that `do_restrict` leaves out.
  [[nodiscard]] double do_omitted_terms(const Entries& kept) const {
    if (!is_separable() || preserves_zeros()) return 0;
    return sum_over_omitted(kept,
                            [&](View<const double> zeros) { return self().do_value(zeros, 0); });
  }

  /// Whether those terms are zero for every function of this type, so that `restrict` can return
  /// the type that `do_restrict` does.
  static constexpr bool kOmitsNothing = false;

 protected:
  using Description::Description;
  explicit Kernels(const Description& description) : Description(description) {}

  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  [[noreturn]] void lacks(std::string_view oracle) const {
    fail<NotImplementedError>(name(), "this function has no ", oracle);
  }

  /// Adds up the separable `value` at the zeros that `kept` leaves out.
  [[nodiscard]] double sum_over_omitted(const Entries& kept,
                                        FunctionRef<double(View<const double>)> value) const {
    Index size = kept.shape().size();
    if (size == kAnyLength) {
      // With no array among the parameters all terms are alike, except for those singled out and
      // the first, which holds any constant.
      size = std::max<Index>(traits().singled_out, 1);
      const double zero = 0;
      if (const double term = value({&zero, Entries::listed(*kept.layout, {&size, 1})});
          term != 0) {
        fail(name(), "each entry outside S adds ", term,
             " to the value, so restrict needs shape=, the shape of x");
      }
    }
    return detail::sum_omitted(kept, size, traits().calls_back ? kAnyLength : kBlock, value);
  }

 private:
  template <class Kernel, class Owner>
  static consteval bool is_default(Kernel Owner::* /*kernel*/) {
    return std::same_as<Owner, Kernels>;
  }
};

}  // namespace proxbase
