#pragma once

#include "proxbase/calculus/detail/constrained/exact_pair.hpp"

namespace proxbase {

/// f on the set C, and infinite off it, for the pairs whose prox is exact.
///
/// On a box: a convex separable function, MCP, SCAD or NormL0. On a hyperplane, halfspace or
/// simplex: a convex separable function, which may itself be on a box. On an ℓ2 ball: a norm or a
/// cone. On a sphere: NormL1, GroupNormL2 or IndBallL0. On an affine set: LeastSquaresLoss or
/// QuadraticFunction. In all of them f may be scaled, tilted or regularized. Either side may be
/// translated with a box or an affine set, f alone with a hyperplane, halfspace or simplex, and
/// both alike with any set.
template <FunctionType F, FunctionType Set>
class Constrained : public detail::ErasedFunction<Constrained<F, Set>> {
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

  /// Adding an indicator commutes with a scale and with added terms, so those move outside the
  /// pair. So does a shift of the set, and f keeps what its own shift differs from that.
  static AnyFunction method_for(const F& f, const Set& C) {
    if constexpr (kLooksThrough) {
      const auto [core, form] = affine_parts(f);
      auto [set, placement] = affine_parts(C);
      if (placement.adds_terms()) return Pair(f, C);
      if (!broadcast(f.parameter_shape(), C.parameter_shape())) {
        fail("Constrained", "the parameters of f, of shape ", f.parameter_shape(),
             ", must broadcast with those of C, of shape ", C.parameter_shape());
      }
      Any moved = set;
      // A box moves by its bounds: moving f there and back would round its kinks and its domain.
      if (const auto box = box_of(set); box && placement.is_shifted()) {
        const Parameter b = std::exchange(placement.b, 0.0);
        moved = IndBox(zip(std::plus<>(), box->lower(), b), zip(std::plus<>(), box->upper(), b));
      }
      const AffineForm inside{.b = AffineForm::fold(std::minus<>(), form.b, placement.b)};
      if (placement.is_shifted() && inside.is_shifted() && !core.is_smooth()) return Pair(f, C);
      const Pair pair(inside.is_shifted() ? Any(Affine<Any>(f.name(), core, inside)) : Any(core),
                      moved);
      AffineForm outside = form;
      outside.b = placement.b;
      if (core.is_indicator()) outside.alpha = 1;
      if (outside.is_identity()) return pair;
      return Affine<Any>("Constrained", pair, outside);
    } else {
      return Pair(f, C);
    }
  }

  F f_;
  Set set_;
};

}  // namespace proxbase
