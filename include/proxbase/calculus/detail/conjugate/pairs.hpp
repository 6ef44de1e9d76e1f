#pragma once

#include "proxbase/calculus/constrained.hpp"
#include "proxbase/calculus/detail/conjugate/box_support.hpp"
#include "proxbase/calculus/detail/conjugate/capped_simplex.hpp"
#include "proxbase/calculus/detail/conjugate/dual_set.hpp"
#include "proxbase/calculus/detail/conjugate/envelope.hpp"
#include "proxbase/calculus/detail/conjugate/group_balls.hpp"
#include "proxbase/calculus/detail/conjugate/of_symmetric_part.hpp"
#include "proxbase/calculus/detail/conjugate/perspective.hpp"
#include "proxbase/calculus/detail/conjugate/top_weights.hpp"
#include "proxbase/calculus/detail/conjugate/zero_outside.hpp"
#include "proxbase/calculus/fiber_sum.hpp"
#include "proxbase/calculus/regularize.hpp"
#include "proxbase/calculus/reshape.hpp"
#include "proxbase/calculus/separable_sum.hpp"
#include "proxbase/calculus/slice_sum.hpp"
#include "proxbase/calculus/sliced_sum.hpp"
#include "proxbase/calculus/sum_largest.hpp"
#include "proxbase/calculus/tilt.hpp"
#include "proxbase/norms/norm_l2.hpp"
#include "proxbase/norms/norm_linf.hpp"
#include "proxbase/separable/check_loss.hpp"
#include "proxbase/separable/elastic_net.hpp"
#include "proxbase/separable/eps_insensitive_loss.hpp"
#include "proxbase/separable/hinge_loss.hpp"
#include "proxbase/separable/linear_function.hpp"
#include "proxbase/separable/norm_l1_nonneg.hpp"
#include "proxbase/separable/sqr_norm_l2.hpp"
#include "proxbase/sets/ind_ball_l1.hpp"
#include "proxbase/spectral/ind_psd.hpp"
#include "proxbase/spectral/nuclear_norm.hpp"
#include "proxbase/spectral/singular_value.hpp"
#include "proxbase/spectral/spectral.hpp"
#include "proxbase/spectral/trace_psd.hpp"

namespace proxbase {

// `conjugate_of(f)` is the conjugate of f as a function of its own, for each f where that is known.
// A type of yours joins by an overload beside it. The result may be a std::optional.

inline Parameter times(double factor, const Parameter& values) {
  return values.map([factor](double v) { return factor == 0 ? 0 : factor * v; });
}

/// A wrapper built while a conjugate is taken at run time is erased, so that the types stay few.
template <class F, class G>
auto erased_like(const G& g) {
  if constexpr (std::same_as<F, AnyFunction>) {
    return AnyFunction(g);
  } else {
    return g;
  }
}

template <FunctionType F>
auto dual(const F& f) {
  return erased_like<F>(Conjugate<F>(f));
}

template <class Any = AnyFunction>
Any erased_dual(const std::type_identity_t<Any>& f) {
  return Conjugate<Any>(f);
}

/// The conjugate of each function of a list.
template <class List>
std::vector<AnyFunction> duals(const List& fs) {
  std::vector<AnyFunction> result;
  for_each_part(fs, [&](const auto& f, Index /*k*/) { result.emplace_back(dual(f)); });
  return result;
}

inline IndBox conjugate_of(const ZeroFunction& /*f*/) { return {0.0, 0.0}; }
inline IndBox conjugate_of(const NormL1& f) {
  return {times(-f.lam(), f.weights()), times(f.lam(), f.weights())};
}
inline IndBox conjugate_of(const NormL1Nonneg& f) {
  return {-kInfinity, times(f.lam(), f.weights())};
}
inline IndBox conjugate_of(const CheckLoss& f) {
  return {times(f.tau() - 1, f.weights()), times(f.tau(), f.weights())};
}

template <class Derived>
BoxSupport conjugate_of(const Box<Derived>& f) {
  return {f.lower(), f.upper()};
}

inline IndBallL2 conjugate_of(const NormL2& f) { return IndBallL2(f.lam()); }
inline NormL2 conjugate_of(const IndBallL2& f) { return NormL2(f.r()); }
inline IndBallL1 conjugate_of(const NormLinf& f) { return IndBallL1(f.lam()); }
inline NormLinf conjugate_of(const IndBallL1& f) { return NormLinf(f.r()); }
inline GroupBalls conjugate_of(const GroupNormL2& f) {
  return {f.lam(), f.groups(), f.group_weights()};
}

template <std::same_as<LinearFunction> F>
Tilt<AnyFunction> conjugate_of(const F& f) {
  return {IndBox(f.c(), f.c()), 0.0, -f.d()};
}

/// An entry that f does not weigh is pinned at zero.
template <std::same_as<SqrNormL2> F>
Tilt<AnyFunction> conjugate_of(const F& f) {
  const Parameter levels = times(f.lam(), f.weights().otherwise(1));
  const auto is_weighed = [](double level) { return std::isfinite(1 / level); };
  if (levels.is_uniform()) {
    const double level = levels.scalar();
    return {is_weighed(level) ? AnyFunction(SqrNormL2(1 / level)) : IndBox(0.0, 0.0), f.center()};
  }
  const AnyFunction square =
      SqrNormL2(1, {}, levels.map([&](double level) { return is_weighed(level) ? 1 / level : 0; }));
  if (levels.all(is_weighed)) return {square, f.center()};
  const Parameter bounds =
      levels.map([&](double level) { return is_weighed(level) ? kInfinity : 0; });
  return {Constrained<AnyFunction, AnyFunction>(square, IndBox(times(-1, bounds), bounds)),
          f.center()};
}

/// An envelope has one `mu` for all entries.
template <std::same_as<ElasticNet> F>
std::optional<AnyFunction> conjugate_of(const F& f) {
  if (!f.ridge_weights().is_uniform()) return std::nullopt;
  const AnyFunction box = conjugate_of(NormL1(f.lam1(), f.weights()));
  const double ridge = f.lam2() * f.ridge_weights().scalar();
  return ridge > 0 ? AnyFunction(MoreauEnvelope(box, ridge)) : box;
}

template <std::same_as<HingeLoss> F>
Tilt<AnyFunction> conjugate_of(const F& f) {
  const Parameter end = zip([](double y, double w) { return -y * w; }, f.y(), f.weights());
  return {IndBox(end.map([](double v) { return min(v, 0); }),
                 end.map([](double v) { return max(v, 0); })),
          f.y().map([](double y) { return 1 / y; })};
}

template <std::same_as<EpsInsensitiveLoss> F>
Constrained<AnyFunction, AnyFunction> conjugate_of(const F& f) {
  return {NormL1(f.eps()), conjugate_of(NormL1(1, f.weights()))};
}

template <std::same_as<SumLargest> F, class Any = AnyFunction>
TopWeights<Any> conjugate_of(const F& f) {
  return {f.k(), f.lam()};
}

template <class F>
F conjugate_of(const Conjugate<F>& f) {
  return f.f();
}

/// Without a square, it is alpha · f*((y − c) / alpha) + ⟨b, y − c⟩ + ⟨c, anchor⟩ − Σ e − d.
template <class F, class Any = AnyFunction>
std::optional<Any> conjugate_of(const Affine<F>& f) {
  const AffineForm& form = f.form();
  // A factor does not change an indicator.
  const double alpha = f.core().is_indicator() ? 1 : form.alpha;
  if (form.rho > 0) return std::nullopt;
  const Conjugate<F> of_core(f.core());
  if (!of_core.has_value()) return std::nullopt;
  Any scaled = alpha == 1 ? Any(of_core) : Any(Perspective<Any>(of_core, alpha));
  if (form.only_scales()) return scaled;
  const auto constant = [](double c, double anchor, double e) { return c * anchor - e; };
  return Affine<Any>("Conjugate", scaled,
                     {.b = form.c,
                      .c = form.b,
                      .anchor = form.c,
                      .e = AffineForm::fold(constant, form.c, form.anchor, form.e),
                      .d = -form.d});
}

template <class F>
auto conjugate_of(const MoreauEnvelope<F>& f) {
  return Regularize(dual(f.f()), f.mu());
}

template <std::same_as<PlusConstant> F>
PlusConstant conjugate_of(const F& f) {
  if (f.d() == kInfinity) fail("Conjugate", "f must be finite somewhere, but its d is inf");
  return {dual(f.f()), -f.d()};
}

template <class F>
auto conjugate_of(const Reshape<F>& f) {
  return Reshape(dual(f.f()), f.inner_shape());
}

template <class List>
auto conjugate_of(const SeparableSum<List>& f) {
  return SeparableSum<std::vector<AnyFunction>>(duals(f.fs()));
}

template <class List>
auto conjugate_of(const SliceSum<List>& f) {
  return SliceSum<std::vector<AnyFunction>>(duals(f.fs()), f.axis());
}

template <std::same_as<SlicedSum> F>
ZeroOutside<AnyFunction> conjugate_of(const F& f) {
  SlicedSum::Terms terms = f.terms();
  for (Index k = 0; k < std::ssize(terms); ++k) terms[k].first = dual(f.fs()[k]);
  return {SlicedSum(terms), f.slices()};
}

template <class F>
FiberSum<AnyFunction> conjugate_of(const FiberSum<F>& f) {
  Diagonal diagonal = f.diagonal();
  if (diagonal.is_apart) diagonal.f = diagonal.f ? erased_dual(*f.diagonal().f) : IndBox(0.0, 0.0);
  // A FiberSum takes many balls at once, if it can see that they are balls.
  const auto [core, form] = affine_parts(f.f());
  const auto* const norm = f.f().is_homogeneous() && !form.has_slope() ? as<NormL2>(core) : nullptr;
  return FiberSum(
      norm ? AnyFunction(IndBallL2(form.alpha * norm->lam())) : AnyFunction(dual(f.f())), diagonal,
      f.symmetric(), f.axis());
}

template <class Derived, class F>
auto conjugate_of(const spectral::OfEigenvalues<Derived, F>& f) {
  return OfSymmetricPart(AnyFunction(Spectral(erased_dual(f.f()))));
}

/// Singular values are never negative, so the supremum that f* takes over all vectors must be one
/// over the nonnegative ones. It is if f* too is nondecreasing there.
template <class Derived, class F>
std::optional<AnyFunction> conjugate_of(const spectral::OfSingularValues<Derived, F>& f) {
  if (const auto* const top = as<SumLargest>(f.f())) {
    const double total = static_cast<double>(top->k()) * top->lam();
    return SingularValue(AnyFunction(
        Constrained<AnyFunction, AnyFunction>(IndBox(0.0, top->lam()), IndHalfspace(1.0, total))));
  }
  const AnyFunction of_values = erased_dual(f.f());
  if (!of_values.is_nondecreasing()) return std::nullopt;
  return SingularValue(of_values);
}

template <class... Known>
std::optional<AnyFunction> conjugate_among(const AnyFunction& f) {
  std::optional<AnyFunction> found;
  ((f.as<Known>() ? void(found = conjugate_of(*f.as<Known>())) : void()), ...);
  return found;
}

template <std::same_as<AnyFunction> F>
std::optional<F> conjugate_of(const F& f) {
  return conjugate_among<
      ZeroFunction, LinearFunction, SqrNormL2, NormL1, NormL1Nonneg, ElasticNet, CheckLoss,
      HingeLoss, EpsInsensitiveLoss, IndBox, IndNonnegative, IndBallLinf, NormL2, IndBallL2,
      NormLinf, IndBallL1, GroupNormL2, NuclearNorm, TracePSD, IndPSD, Spectral<F>,
      SingularValue<F>, Conjugate<F>, Affine<F>, MoreauEnvelope<F>, SumLargest, PlusConstant,
      Reshape<F>, FiberSum<F>, SlicedSum, SliceSum<std::vector<F>>, SeparableSum<std::vector<F>>>(
      f);
}

/// The set of f, if it is a simplex, or one box for all entries on a hyperplane or halfspace of one
/// a.
template <FunctionType F>
std::optional<CappedSimplex> capped_simplex_of(const F& f) {
  if (const auto* const simplex = as<IndSimplex>(f))
    return CappedSimplex{0, kInfinity, simplex->equality() ? simplex->r() : -kInfinity,
                         simplex->r()};
  if constexpr (std::same_as<F, AnyFunction>) {
    if (const auto* const constrained = as<Constrained<F, F>>(f))
      return capped_simplex_of(*constrained);
  } else if constexpr (requires { f.exact_pair(); }) {
    const auto* const pair = f.exact_pair();
    if (!pair || !pair->on_hyperplane() || !f.is_permutation_invariant()) return std::nullopt;
    const auto box = box_of(pair->f());
    if (!box) return std::nullopt;
    const SlabGeometry& slab = pair->on_hyperplane()->slab();
    const double lower =
        pair->on_hyperplane()->orthant() ? max(box->lower().scalar(), 0) : box->lower().scalar();
    const std::array ends{slab.lower() / slab.a().scalar(), slab.upper() / slab.a().scalar()};
    if (lower > -kInfinity)
      return CappedSimplex{lower, box->upper().scalar(), min(ends[0], ends[1]),
                           max(ends[0], ends[1])};
  }
  return std::nullopt;
}

}  // namespace proxbase
