#pragma once

#include "proxbase/solvers/detail/splitting/certificate.hpp"

namespace proxbase::solvers {

/// ADMM and the primal-dual method, which differ in the roles of their terms.
///
/// The step is accelerated by Halpern's iteration: it is reflected, and drawn towards an anchor by
/// a weight that falls as 1/k. The anchor moves up whenever the steps have shortened enough. At
/// those restarts each σ is set to balance how far its dual variable and x have come.
class SplittingMethod {
 public:
  static constexpr double kTol = 3e-5;

  SplittingMethod(const Problem& problem, Roles roles)
      : step_(std::move(roles), problem.size()),
        certificate_(problem),
        is_convex_(
            std::ranges::all_of(problem.terms(), [](const Term& t) { return t.f.is_convex(); })) {}

  /// x must be in the domain of the smooth terms. It becomes the answer.
  Outcome minimize(Vector& x, Progress& progress) {
    anchor_ = now_ = next_ = step_.start_at(x);
    choose_first_weights();
    Outcome outcome = iterate(progress);
    if (outcome != Outcome::Converged && has_stepped_) {
      if (!certificate_.make_answer(step_, next_) && outcome == Outcome::Cap)
        outcome = Outcome::Infeasible;
    }
    if (has_stepped_) x = certificate_.answer();
    return outcome;
  }

 private:
  Outcome iterate(Progress& progress) {
    for (Index next_check = 1; !progress.is_spent();) {
      if (!take_step()) return has_stepped_ = false, Outcome::Stalled;
      has_stepped_ = true;
      certificate_.journey().note(++steps_, step_.metric(), next_.x);
      bool is_met = false;
      if (steps_ >= next_check) {
        const double residual =
            certificate_.measure(step_, step_.weights(), now_, next_, progress.tol());
        is_met = progress.is_met(residual, progress.tol());
        // A search for a feasible point that has failed has cost many steps.
        next_check =
            steps_ + (residual < kInfinity ? std::min<Index>(1 + steps_ / 8, 10) : 10 + steps_ / 4);
      }
      const bool goes_on = progress.advance([&](Vector& x) {
        if (!is_met) certificate_.make_answer(step_, next_);
        return x = certificate_.answer(), certificate_.value();
      });
      if (is_met) return Outcome::Converged;
      if (!goes_on) return Outcome::Stopped;
      if (!(next_.x.lpNorm<Eigen::Infinity>() < 1e100)) return Outcome::Unbounded;
      should_restart() ? restart() : combine();
    }
    return Outcome::Cap;
  }

  /// Where the smooth terms curve too much, it shortens the step and starts a new run.
  bool take_step() {
    for (int tries = 0; tries < 200; ++tries) {
      if (step_(now_, next_)) {
        most_curvature_ = max(most_curvature_, step_.curvature());
        return true;
      }
      if (step_.roles().smooth.empty()) return false;
      // The gradient of a combined point is right only for a quadratic, and may be all that is
      // wrong.
      if (std::exchange(since_restart_, 0) > 0) {
        step_.refresh_gradient(now_) ? void(anchor_ = now_) : void(now_ = anchor_);
        continue;
      }
      double& factor = step_.weights().back();
      factor = most_curvature_ = min(1.1 * step_.curvature(), 10 * factor);
      step_.apply_weights();
    }
    return false;
  }

  void choose_first_weights() {
    std::vector<double>& weights = step_.weights();
    const PrimalMetric& metric = step_.metric();
    // Each dual term starts as strong as the smooth terms, or else the first matrix, on its
    // entries.
    Vector reference = metric.diagonal(step_.count()) / 4;
    const auto& duals = step_.roles().duals;
    const auto first = std::ranges::find_if(duals, [](const Term& t) { return t.A.has_value(); });
    if (reference.isZero(0) && first != duals.end()) {
      reference = metric.diagonal(first - duals.begin());
      reference /= max(reference.sum() / static_cast<double>(reference.size()), 1e-300);
    }
    for (std::size_t k = 0; k < step_.count(); ++k) {
      const Vector own = metric.diagonal(k);
      const double strength = (own.array() > 0).select(reference, 0).sum();
      if (own.sum() > 0)
        weights[k] = (strength > 0 ? strength : static_cast<double>(own.size())) / own.sum();
    }
    first_weights_ = weights;
    step_.apply_weights();
  }

  /// The rules of PDLP: the steps have shortened much, or somewhat and now lengthen, or it is long.
  bool should_restart() {
    const double length = step_.length();
    const double last = std::exchange(last_length_, length);
    if (since_restart_++ == 0) first_length_ = length;
    if (!is_convex_) return since_restart_ >= 25;
    return since_restart_ >= kShortestRun &&
           (length <= 0.2 * first_length_ || (length <= 0.6 * first_length_ && length > last) ||
            static_cast<double>(since_restart_) >= 0.2 * static_cast<double>(steps_));
  }

  /// The anchor damps the spirals of x and y about each other. Gradient steps in a diagonal metric
  /// damp those themselves, and it would only hold them back.
  [[nodiscard]] bool is_anchored() const {
    return step_.roles().smooth.empty() || step_.roles().has_dense_metric;
  }

  void combine() {
    // A gradient step may be lengthened by half, and a nonconvex prox not at all.
    const double reflection = !is_convex_ ? 0 : step_.roles().smooth.empty() ? 1 : 0.5;
    const double pull =
        is_convex_ && is_anchored() ? 1 / static_cast<double>(since_restart_ + 1) : 0;
    const double ahead = (1 - pull) * (1 + reflection);
    const double behind = (1 - pull) * reflection;
    now_.for_each([=](Vector& now, const Vector& next,
                      const Vector& anchor) { now = ahead * next - behind * now + pull * anchor; },
                  next_, anchor_);
  }

  void restart() {
    std::vector<double>& weights = step_.weights();
    const Vector moved = next_.x - anchor_.x;
    for (std::size_t k = 0; k < step_.count(); ++k) {
      const double balance = (is_anchored() ? 1 : 1.5) * (next_.y[k] - anchor_.y[k]).norm() /
                             std::sqrt(step_.metric().squared_norm(k, moved));
      double factor = std::isnan(balance) ? 1 : std::sqrt(clamp(balance / weights[k], 0.01, 100.0));
      // Once y rests, σ would fall until the rounding of y / σ drowns A x in the argument of the
      // prox.
      if (factor < 1 && weights[k] * next_.images[k].norm() < 1e-6 * next_.y[k].norm()) factor = 1;
      // A nonconvex problem settles only once σ is large enough.
      if (!is_convex_ && restarts_ >= 10) factor = step_.length() > 0.7 * first_length_ ? 1.3 : 1;
      weights[k] = clamp(factor * weights[k], 1e-40 * first_weights_[k], 1e40 * first_weights_[k]);
    }
    // The smooth terms get a little more room than the curvature that the steps have met.
    weights.back() =
        max(clamp(1.05 * std::exchange(most_curvature_, 0), weights.back() / 2, 2 * weights.back()),
            1e-40);
    step_.apply_weights();
    anchor_ = now_ = next_;
    since_restart_ = 0;
    ++restarts_;
  }

  static constexpr Index kShortestRun = 5;

  PrimalDualStep step_;
  Certificate certificate_;
  bool is_convex_;
  bool has_stepped_ = false;
  PrimalDual anchor_;
  PrimalDual now_;
  PrimalDual next_;
  std::vector<double> first_weights_;
  Index steps_ = 0;
  Index restarts_ = 0;
  /// Since the last restart.
  Index since_restart_ = 0;
  double first_length_ = 0;
  double last_length_ = 0;
  double most_curvature_ = 0;
};

}  // namespace proxbase::solvers
