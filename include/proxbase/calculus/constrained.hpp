#pragma once

#include "proxbase/calculus/detail/constrained/exact_pair.hpp"

namespace proxbase {

/// f on the set C, and infinite off it, for the pairs whose prox is exact.
///
/// On a box: a convex separable function, MCP, SCAD or NormL0, and if the bounds are numbers,
/// TotalVariation1D, FusedLasso or IndIsotonic. On IndNonnegative: a convex sign-invariant function
/// or IndBallL0. On a hyperplane, halfspace or simplex: a convex separable function, which may
/// itself be on a box. On a simplex: IndBallL0. On an ℓ2 ball: a norm or a cone. On a sphere:
/// NormL1, GroupNormL2 or IndBallL0. On an affine set: LeastSquaresLoss or QuadraticFunction. Two
/// sets may come in either order, and a box within a box is one box. In all of them f may be
/// scaled, tilted or regularized. Either side may be translated with a separable f on a box or with
/// an affine set, f alone with a hyperplane, halfspace or simplex, and both alike with any set.
template <FunctionType F, FunctionType Set>
class Constrained : public detail::ErasedFunction<Constrained<F, Set>> {
  template <class G, class... Others>
  static constexpr bool kIsOneOf = (std::same_as<G, Others> || ...);
  template <class G>
  static constexpr bool kMayBeAffine = AffineType<G> || std::same_as<G, AnyFunction>;
  static constexpr bool kLooksThrough = kMayBeAffine<F> || kMayBeAffine<Set>;
  using Any = std::conditional_t<kLooksThrough, AnyFunction, F>;
  using Pair = ExactPair<Any, std::conditional_t<kLooksThrough, AnyFunction, Set>>;

 public:
  Constrained(F f, Set C) : Constrained(method_for(f, C), f, C) {}

  [[nodiscard]] const F& f() const { return f_; }
  [[nodiscard]] const Set& C() const { return set_; }
  /// Null if there is an affine form around it.
  [[nodiscard]] const Pair* exact_pair() const { return this->template as<Pair>(); }

  void check(const Layout& x) const {
    f_.check(x);
    set_.check(x);
  }

  /// By the f and C as given, so that a shifted set keeps its own tolerance.
  template <class T>
  double do_value(View<const T> x, double slack) const {
    return set_.do_value(x, slack) + f_.do_value(x, slack);
  }

  [[nodiscard]] Constrained<Restricted<F>, Restricted<Set>> do_restrict(const Entries& kept) const {
    if (!this->is_separable()) this->lacks("restrict, since it is not separable");
    return {f_.do_restrict(kept), set_.do_restrict(kept)};
  }

 private:
  Constrained(const AnyFunction& method, F& f, Set& C)
      : detail::ErasedFunction<Constrained>("Constrained", method),
        f_(std::move(f)),
        set_(std::move(C)) {
    this->declare_arguments_of(f_);
    this->declare_arguments_of(set_);
    Traits traits = method.traits();
    traits.cuts_blocks = false;
    traits.depth = 0;
    this->declare_properties(traits);
    this->declare_part(f_);
    this->declare_part(set_);
  }

  /// Whether f may be one of the sets that a pair takes as its C.
  static constexpr bool kMayBeSet =
      kLooksThrough || kIsOneOf<F, IndBox, IndNonnegative, IndBallLinf, IndHyperplane, IndHalfspace,
                                IndSimplex, IndBallL2, IndSphereL2>;

  /// The pair as it is given, or else with the roles of two sets exchanged.
  static AnyFunction method_for(const F& f, const Set& C) {
    try {
      return in_order(f, C);
    } catch (const TypeError& refusal) {
      if constexpr (kMayBeSet) {
        try {
          if (auto method = exchanged(f, C)) return *method;
        } catch (const TypeError&) {
          throw refusal;
        }
      }
      throw;
    }
  }

  static AnyFunction in_order(const F& f, const Set& C) {
    if constexpr (kLooksThrough) {
      return through_forms(f, C);
    } else {
      return Pair(f, C);
    }
  }

  static std::optional<AnyFunction> exchanged(const F& f, const Set& C) {
    if constexpr (kLooksThrough) {
      auto [core, form] = affine_parts(f);
      if (!core.is_indicator() || !C.is_indicator()) return std::nullopt;
      const AffineForm shift{.b = std::exchange(form.b, 0.0)};
      form.alpha = 1;
      return in_form(through_forms(C, in_form(core, shift)), form);
    } else {
      return C.is_indicator() ? std::optional<AnyFunction>(ExactPair<Set, F>(C, f)) : std::nullopt;
    }
  }

  static AnyFunction in_form(const AnyFunction& core, const AffineForm& form) {
    return form.is_identity() ? core : AnyFunction(Affine<Any>(core.name(), core, form));
  }

  /// Adding an indicator commutes with a scale and with added terms, so those move outside the
  /// pair. So does a shift of the set, and f keeps what its own shift differs from that.
  template <class G, class Other>
  static AnyFunction through_forms(const G& f, const Other& C) {
    const auto [core, form] = affine_parts(f);
    auto [set, placement] = affine_parts(C);
    if (placement.adds_terms()) return Pair(f, C);
    if (!broadcast(f.parameter_shape(), C.parameter_shape())) {
      fail("Constrained", "the parameters of f, of shape ", f.parameter_shape(),
           ", must broadcast with those of C, of shape ", C.parameter_shape());
    }
    Any moved = set;
    const std::optional<IndBox> box = nested_box(moved);
    if (box && !box_of(set)) moved = *box;
    // A box moves by its bounds: moving f there and back would round its kinks and its domain.
    if (box && placement.is_shifted() && (core.is_separable() || !form.is_shifted())) {
      const Parameter b = std::exchange(placement.b, 0.0);
      moved = IndBox(zip(std::plus<>(), box->lower(), b), zip(std::plus<>(), box->upper(), b));
    }
    const AffineForm inside{.b = AffineForm::fold(std::minus<>(), form.b, placement.b)};
    if (placement.is_shifted() && inside.is_shifted() && !core.is_smooth()) return Pair(f, C);
    AffineForm outside = form;
    outside.b = placement.b;
    if (core.is_indicator()) outside.alpha = 1;
    return in_form(pair_of(in_form(core, inside), moved), outside);
  }

  /// The bounds of a box, or of boxes within each other.
  static std::optional<IndBox> nested_box(const Any& set) {
    const auto* const nested = as<Constrained<Any, Any>>(set);
    if (!nested) return box_of(set);
    const std::optional<IndBox> inner = nested_box(nested->f());
    const std::optional<IndBox> outer = nested_box(nested->C());
    return inner && outer ? std::optional(intersection(*inner, *outer)) : std::nullopt;
  }

  /// What is on a box already, and cannot just be clipped again, goes on the part of it that is in
  /// C.
  static AnyFunction pair_of(const Any& f, const Any& C) {
    const auto* const nested = as<Constrained<Any, Any>>(f);
    if (!nested || (f.is_separable() && f.is_convex())) return Pair(f, C);
    const std::optional<IndBox> inner = nested_box(nested->C());
    const std::optional<IndBox> outer = box_of(C);
    if (!inner || !outer) return Pair(f, C);
    return through_forms(nested->f(), Any(intersection(*inner, *outer)));
  }

  F f_;
  Set set_;
};

}  // namespace proxbase
