#pragma once

#include "proxbase/solvers/detail/laggards.hpp"
#include "proxbase/solvers/detail/problem.hpp"
#include "proxbase/solvers/detail/splitting/feasible.hpp"
#include "proxbase/solvers/detail/splitting/primal_dual_step.hpp"

namespace proxbase::solvers {

/// How far x has come in each doubling of the number of iterations. Once those stages shorten, the
/// way that is left is about as long as the last.
class Journey {
 public:
  void note(Index nit, const PrimalMetric& metric, const Vector& x) {
    if (!std::has_single_bit(static_cast<std::size_t>(nit))) return;
    is_slowing_ = nit >= 32 && metric.squared_norm(x - marks_[1]) <
                                   0.7 * metric.squared_norm(marks_[1] - marks_[0]);
    marks_[0] = std::exchange(marks_[1], x);
  }

  [[nodiscard]] bool is_slowing() const { return is_slowing_; }

  /// The distance from where x was after at most half of the iterations.
  [[nodiscard]] double lately(const PrimalMetric& metric, const Vector& x) const {
    return std::sqrt(metric.squared_norm(x - marks_[0]));
  }

 private:
  std::array<Vector, 2> marks_;
  bool is_slowing_ = false;
};

/// Makes an answer of a step of a splitting method, and measures how good it is.
///
/// Each term lies above its tangent, so the minimum is at least the sum of the tangents at x, plus
/// ⟨d, x* − x⟩ for the dual residual d. With an estimate of ‖x* − x‖, that gives a duality gap. In
/// case the estimate is far too short, d must also be small beside the subgradients that it adds
/// up.
class Certificate {
 public:
  explicit Certificate(const Problem& problem) : terms_(problem.terms()), feasibility_(terms_) {}

  Journey& journey() { return journey_; }

  /// The relative residual, which is infinite if there is no feasible answer. That answer is made
  /// only if all else is within `tol`.
  double measure(const PrimalDualStep& step, std::span<const double> sigmas, const PrimalDual& from,
                 const PrimalDual& to, double tol) {
    Total tangents = step.smooth_value();
    if (step.primal()) tangents.add(step.primal()->value(to.x));
    const PrimalMetric& metric = step.metric();
    double duals = 0;
    double mismatch = 0;
    for (std::size_t k = 0; k < step.count(); ++k) {
      const Term& term = step.roles().duals[k];
      const auto apart = to.images[k] - step.prox_point(k);
      tangents.add(term.f.is_indicator() ? 0 : term.value(step.prox_point(k)));
      tangents.value += to.y[k].dot(apart);
      duals += to.y[k].squaredNorm() / sigmas[k];
      mismatch += sigmas[k] * apart.squaredNorm();
    }
    const Vector subgradient = step.dual_residual(from, to);
    laggards_.note(subgradient);
    const double slope = metric.dual_norm(subgradient);
    const double slopes = std::sqrt(duals) + metric.dual_norm(to.gradient);
    const double size = std::sqrt(metric.squared_norm(to.x));
    const bool is_settling = !step.roles().has_dense_metric && journey_.is_slowing();
    double distance = size;
    if (journey_.is_slowing()) {
      // In a dense metric the size of x is a safer guess, unless it is mostly an offset of the
      // data.
      const double lately = journey_.lately(metric, to.x);
      distance =
          min(size, is_settling ? 2 * lately : 1e3 * (lately + std::sqrt(tangents.magnitude)));
    }

    // An objective that tends to zero is measured against what it has been.
    if (!(first_magnitude_ > 0)) first_magnitude_ = tangents.magnitude + slopes * size;
    const double floor = 1e-9 * first_magnitude_;
    const double scale = max(max(abs(tangents.value), 1e-3 * tangents.magnitude), floor);
    const auto over = [](double part, double whole) { return part == 0 ? 0 : part / whole; };
    // Once the distance is known well, the gap leans less on this guard.
    const double residual = max(over(slope, max(slopes, std::sqrt(floor))) / (is_settling ? 30 : 1),
                                over(slope * distance + mismatch, scale));

    const bool is_feasibility =
        std::ranges::all_of(terms_, [](const Term& t) { return t.f.is_indicator(); });
    if (!(residual <= tol) && !is_feasibility) return residual;
    if (!make_answer(step, to)) return kInfinity;
    if (is_feasibility) return 0;
    const auto objective = [&](const Vector& x) { return total_at(terms_, x).value; };
    if (laggards_.can_gain(answer_, subgradient, value_, 2 * tol * scale, objective))
      return 2 * tol;
    return max(residual, over(abs(value_ - tangents.value) + slope * distance, scale));
  }

  /// x with the structure that the proxes have found, moved into every set if that can be done.
  bool make_answer(const PrimalDualStep& step, const PrimalDual& at) {
    answer_ = at.x;
    movable_.setOnes(at.x.size());
    const auto is_penalty = [](const Term& t) { return !t.f.is_indicator() && !t.f.is_smooth(); };
    bool has_structure = step.primal() && is_penalty(*step.primal());
    const auto keep_zeros = [&](const auto& point) {
      movable_.head(point.size()) = (point.array() == 0).select(0, movable_.head(point.size()));
    };
    if (step.primal()) keep_zeros(at.x.head(step.primal()->size()));
    for (std::size_t k = 0; k < step.count(); ++k) {
      const Term& term = step.roles().duals[k];
      if (term.A) continue;
      keep_zeros(step.prox_point(k));
      if (is_penalty(term) && !std::exchange(has_structure, true))
        answer_.head(term.size()) = step.prox_point(k);
    }
    answer_ = (movable_.array() == 0).select(0, answer_);
    const Vector unmoved = answer_;
    feasibility_.restore(answer_, movable_);
    value_ = answer_.allFinite() ? total_at(terms_, answer_).value : kInfinity;
    if (!(value_ < kInfinity)) answer_ = unmoved;
    return value_ < kInfinity;
  }

  [[nodiscard]] const Vector& answer() const { return answer_; }
  [[nodiscard]] double value() const { return value_; }

 private:
  std::span<const Term> terms_;
  Feasibility feasibility_;
  Journey journey_;
  Laggards laggards_;
  double first_magnitude_ = 0;
  Vector answer_;
  Vector movable_;
  double value_ = kNaN;
};

}  // namespace proxbase::solvers
