#pragma once

#include "proxbase/solvers/detail/coordinate/coordinate_method.hpp"
#include "proxbase/solvers/detail/duality_gap.hpp"
#include "proxbase/solvers/detail/kinks.hpp"
#include "proxbase/solvers/detail/plan.hpp"
#include "proxbase/solvers/detail/splitting/splitting_method.hpp"
#include "proxbase/solvers/detail/start.hpp"

namespace proxbase::solvers {

inline void check_limits(std::string_view who, std::optional<double> tol,
                         std::optional<Index> maxiter) {
  if (tol) kPositive.check(who, "tol", *tol);
  if (maxiter && *maxiter < 1) fail(who, "maxiter must be at least 1, got ", *maxiter);
}

inline Vector start_of(const Problem& problem, const Parameter& x0) {
  return x0.is_given() && problem.size() > 0
             ? Vector(Vector::Map(x0.values().data(), problem.size()))
             : Vector::Zero(problem.size());
}

/// Moves a start at which the loss overflows to the point of the penalty's domain nearest to zero.
inline void ensure_finite_start(const Problem& problem, ProximalNewton& at) {
  if (std::isfinite(at.value())) return;
  const auto loss = problem.terms_where([](const Term& term) { return term.f.is_smooth(); });
  at.restart_at(
      point_of_the_domain(problem, loss, &at.set().penalty(), Vector::Zero(problem.size())));
  if (!std::isfinite(at.value()))
    fail(problem.who(), "the penalty is infinite at its own proximal point");
}

template <class Any = AnyFunction>
MinimizeResult by_splitting(const Problem& problem, Method method, const Vector& start,
                            Progress& progress, Index largest_dense = PrimalMetric::kLargestDense) {
  std::vector<Term> terms = problem.terms();
  for (Term& term : terms) {
    if (has_kink<Any>(term)) term = as_norm_of_image<Any>(term);
  }
  join_terms<Any>(terms);
  Roles roles = assign_roles<Any>(std::move(terms), problem.size(), method, largest_dense);
  Vector x = point_of_the_domain(problem, roles.smooth, nullptr, start);
  const Outcome outcome = SplittingMethod(problem, std::move(roles)).minimize(x, progress);
  MinimizeResult& result = progress.finish(outcome, total_at(problem.terms(), x).value);
  result.x = std::move(x);
  return std::move(result);
}

/// ADMM takes over from the coordinate and gradient methods where they cannot finish. Where a prox
/// takes one step for several entries they feel the scales of the columns of X, which ADMM in a
/// dense metric does not. And a loss may have a kink.
template <class Any = AnyFunction>
class Rescue {
 public:
  /// `patience` is the number of iterations that shows the first method to be in trouble.
  Rescue(const Problem& problem, const MinimizeOptions& options, Progress& progress, Index patience,
         bool feels_scales)
      : problem_(problem), progress_(progress), is_allowed_(!options.method) {
    const auto any = [&](auto holds) { return std::ranges::any_of(problem.terms(), holds); };
    const bool is_suited = feels_scales && problem.size() <= kLargestDense &&
                           !any([](const Term& t) { return !t.f.is_convex(); }) &&
                           any([](const Term& t) { return LinearModel::of<Any>(t.f).has_value(); });
    if (is_allowed_ && (is_suited || any(has_kink<Any>))) progress.limit_patience(patience);
  }

  /// The result, given how the first method has ended at x.
  MinimizeResult conclude(Outcome outcome, const Vector& x, double value, double magnitude) {
    const bool is_at_kink =
        outcome != Outcome::Stopped && is_near_a_kink<Any>(problem_.terms(), x, magnitude);
    if (is_allowed_ && (is_at_kink || (outcome == Outcome::Cap && progress_.has_lost_patience()))) {
      // On a smooth loss ADMM ends quickly, and can keep the accuracy of the first method.
      const bool is_kinked = std::ranges::any_of(problem_.terms(), has_kink<Any>);
      progress_.hand_to(Method::Admm,
                        max(progress_.tol(), SplittingMethod::kTol / (is_kinked ? 1 : 100)));
      return by_splitting<Any>(problem_, Method::Admm, x, progress_, kLargestDense);
    }
    MinimizeResult& result = progress_.finish(is_at_kink ? Outcome::AtKink : outcome, value);
    result.x = x;
    return std::move(result);
  }

 private:
  static constexpr Index kLargestDense = 2'000;

  const Problem& problem_;
  Progress& progress_;
  bool is_allowed_;
};

template <class Any = AnyFunction>
MinimizeResult by_coordinates(const Problem& problem, CoordinateForm form,
                              const MinimizeOptions& options) {
  Progress progress(options, Method::Coordinate, problem.shape(), CoordinateMethod::kTol);
  Rescue<Any> rescue(problem, options, progress, CoordinateMethod::kPatience,
                     form.penalty->f.coordinate_groups().has_value());
  CoordinateMethod method(std::move(*form.model), std::move(*form.penalty),
                          start_of(problem, options.x0), false);
  ProximalNewton& at = method.point();
  ensure_finite_start(problem, at);
  method.approach<Any>();
  const Outcome outcome = method.minimize(progress);
  MinimizeResult result = rescue.conclude(outcome, at.x(), at.value(), at.magnitude());
  if (result.success && result.method == Method::Coordinate)
    result.gap = duality_gap(at.model(), at.set().penalty(), at.x(), at.loss(), method.gradient());
  return result;
}

template <class Any = AnyFunction>
MinimizeResult by_gradient(const Problem& problem, std::optional<Term> penalty,
                           const MinimizeOptions& options) {
  // The residual cannot fall below the error of a prox that itself iterates.
  const bool is_inexact = std::ranges::any_of(
      problem.terms(), [](const Term& t) { return t.f.traits().iterative && !t.has_slow_prox(); });
  Progress progress(options, Method::Gradient, problem.shape(),
                    is_inexact ? 1e-5 : AcceleratedGradient::kTol);
  Rescue<Any> rescue(problem, options, progress, AcceleratedGradient::kPatience, true);
  const auto terms = problem.terms_where([](const Term& term) { return term.f.is_smooth(); });
  Vector x = point_of_the_domain(problem, terms, penalty ? &*penalty : nullptr,
                                 start_of(problem, options.x0));
  NarrowedSum smooth(SmoothSum(terms), penalty);
  AcceleratedGradient method(std::move(penalty), x.size(), curvature_scales<Any>(terms, x.size()));
  const Outcome outcome = method.minimize(smooth, x, progress);
  return rescue.conclude(outcome, x, method.value(), method.magnitude());
}

template <class Any = AnyFunction>
MinimizeResult solve(const Problem& problem, const MinimizeOptions& options) {
  check_limits(problem.who(), options.tol, options.maxiter);
  if (options.method.value_or(Method::Coordinate) == Method::Coordinate) {
    CoordinateForm form = coordinate_form<Any>(problem);
    if (form.penalty && (options.method || suits_coordinates(*form.penalty)))
      return by_coordinates(problem, std::move(form), options);
    if (options.method) refuse(problem, Method::Coordinate, form.obstacle);
  }
  const std::vector<Term> rough = rough_terms<Any>(problem);
  const Method method = options.method.value_or(method_for(rough));
  require_method_takes(problem, method, rough);
  if (method == Method::Gradient)
    return by_gradient<Any>(problem, rough.empty() ? std::nullopt : std::optional(rough[0]),
                            options);
  Progress progress(options, method, problem.shape(), SplittingMethod::kTol);
  return by_splitting<Any>(problem, method, start_of(problem, options.x0), progress);
}

}  // namespace proxbase::solvers
