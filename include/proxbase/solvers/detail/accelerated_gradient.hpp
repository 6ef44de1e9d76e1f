#pragma once

#include "proxbase/solvers/detail/laggards.hpp"
#include "proxbase/solvers/detail/linear_model.hpp"
#include "proxbase/solvers/detail/narrowed_sum.hpp"
#include "proxbase/solvers/detail/progress.hpp"

namespace proxbase::solvers {

/// The accelerated proximal gradient method, with restarts and backtracking.
///
/// The smooth part is evaluated at the iterates alone. Its gradient at the extrapolated point is
/// extrapolated too, which is exact for a quadratic, halves the work, and never leaves the domain.
/// Where that guess misleads, the momentum is dropped, and the step is the classical one.
class AcceleratedGradient {
 public:
  static constexpr double kTol = 1e-7;
  /// More iterations than this show a problem that is badly scaled for it.
  static constexpr Index kPatience = 3'000;

  /// `scales` is the curvature along each entry up to a factor, or empty if that is unknown.
  AcceleratedGradient(std::optional<Term> penalty, Index size, const Vector& scales)
      : penalty_(std::move(penalty)),
        knows_scales_(scales.size() > 0),
        scales_(knows_scales_ ? scales : Vector::Ones(size)) {
    metric_ = scales_;
    if (penalty_) penalty_->level_within_groups(metric_);
  }

  /// x must be in the domain.
  Outcome minimize(NarrowedSum& smooth, Vector& x, Progress& progress) {
    now_.x = x;
    now_.smooth = smooth(x, now_.gradient);
    now_.penalty = penalty_ ? penalty_->value(x) : 0;
    const Outcome outcome = iterate(smooth, progress);
    x = now_.x;
    return outcome;
  }

  [[nodiscard]] double value() const { return now_.value(); }
  [[nodiscard]] double magnitude() const { return now_.magnitude(); }

 private:
  struct Point {
    Vector x;
    Vector gradient;
    Total smooth;
    double penalty = 0;

    [[nodiscard]] double value() const { return smooth.value + penalty; }
    [[nodiscard]] double magnitude() const { return smooth.magnitude + abs(penalty); }
  };

  Outcome iterate(NarrowedSum& smooth, Progress& progress) {
    gamma_ = first_step();
    const Point first = now_;
    double first_slope = dual_norm(first.gradient);
    double first_gamma = 0;
    momentum_ = 1;
    for (double growth = 1; !progress.is_spent();) {
      const double planned = gamma_;
      if (!step(smooth)) return Outcome::Stalled;
      // By the optimality of the prox, this is a subgradient of the objective at the new point.
      subgradient_ = now_.gradient - guess_ + (from_ - now_.x).cwiseProduct(metric_) / gamma_;
      const double slope = dual_norm(subgradient_);
      if (!knows_scales_) laggards_.note(subgradient_);
      if (first_gamma == 0) {
        first_gamma = gamma_;
        first_slope += slope;
      }
      const double root = std::sqrt(min(gamma_, kMostGrowth * first_gamma));
      const double size = norm(now_.x) / std::sqrt(gamma_);
      const Stationarity rule(first.magnitude(), norm(first.x) / root, first_slope * root);
      const bool is_met = progress.is_met(slope * std::sqrt(gamma_),
                                          rule.threshold(progress.tol(), now_.magnitude(), size));
      const bool goes_on = progress.advance([&](Vector& x) { return x = now_.x, value(); });
      if (has_flattened(first, first_gamma, slope)) return Outcome::NoMinimizer;
      if (rule.has_diverged(norm(now_.x) / root) && value() < first.value())
        return Outcome::Unbounded;
      if (is_met && !smooth.is_narrow() && (!penalty_ || penalty_->convergence.converged) &&
          !hurry_laggards(smooth, progress.tol()))
        return Outcome::Converged;
      if (!goes_on) return Outcome::Stopped;

      if (progress.nit() >= 128 && std::has_single_bit(static_cast<std::size_t>(progress.nit())))
        hurry_laggards(smooth, progress.tol());
      revise_working_set(smooth, slope, is_met);
      // The longer a step has held, the more boldly the next one is lengthened.
      growth = gamma_ < planned ? 1.02 : min(growth * 1.02, 2.0);
      gamma_ *= momentum_ < 2 && curvature_ < 0.1 ? 4 : growth;
    }
    return Outcome::Cap;
  }

  /// Whether some entries lag where a step of theirs would gain. If they curve far less than the
  /// others, that is why, and their scales are lowered to match.
  bool hurry_laggards(NarrowedSum& smooth, double tol) {
    const auto objective = [&](const Vector& x) {
      return smooth(x, next_.gradient).value + (penalty_ ? penalty_->value(x) : 0);
    };
    const double gain = max(100 * tol * tol, 1e-8) * now_.magnitude();
    if (knows_scales_ || !laggards_.can_gain(now_.x, subgradient_, value(), gain, objective))
      return false;
    // With scrambled signs, the curvature along a move is about the mean of those of its entries.
    const auto mean_curvature = [&](const Vector& mask, double length) {
      Vector move = mask.cwiseProduct(scrambled(mask.size())).cwiseQuotient(scales_.cwiseSqrt());
      move *= length / norm(move);
      if (!move.allFinite() || !std::isfinite(smooth(now_.x + move, next_.gradient).value))
        return kNaN;
      return (next_.gradient - now_.gradient).dot(move) / (length * length);
    };
    const Vector lags = laggards_.mask();
    const double ratio = mean_curvature(lags, norm(laggards_.step())) /
                         mean_curvature(1 - lags.array(), std::sqrt(gain * gamma_));
    if (!(abs(ratio) < 1e-3)) return true;
    scales_ = (lags.array() > 0).select(max(ratio, 1e-8) * scales_, scales_);
    metric_ = scales_;
    if (penalty_) penalty_->level_within_groups(metric_);
    momentum_ = 1;
    return true;
  }

  /// Moves to the next iterate. Returns false if no step is short enough.
  bool step(NarrowedSum& smooth) {
    for (int tries = 0; tries < kMostTries; ++tries) {
      const double momentum = (1 + std::sqrt(1 + 4 * momentum_ * momentum_)) / 2;
      const double beta = (momentum_ - 1) / momentum;
      propose(smooth, beta);
      const bool is_lower = next_.value() <= now_.value() + rounding();
      if (curvature_ <= 1 && (is_lower || beta == 0)) {
        const bool turns_back = (from_ - next_.x).cwiseProduct(metric_).dot(next_.x - now_.x) > 0;
        momentum_ = turns_back ? 1 : momentum;
        std::swap(last_, now_);
        std::swap(now_, next_);
        return true;
      }
      if (!(curvature_ <= 1))
        gamma_ *= curvature_ < kInfinity ? clamp(0.9 / curvature_, 0.05, 0.7) : 0.25;
      if (curvature_ <= 1 || tries > 0) momentum_ = 1;
    }
    return false;
  }

  /// Takes a step from the extrapolated point, and measures the curvature along it.
  void propose(NarrowedSum& smooth, double beta) {
    from_ = now_.x;
    guess_ = now_.gradient;
    if (beta > 0) {
      from_ += beta * (now_.x - last_.x);
      guess_ += beta * (now_.gradient - last_.gradient);
    }
    steps_ = gamma_ * metric_.cwiseInverse();
    next_.x = from_ - steps_.cwiseProduct(guess_);
    curvature_ = kInfinity;
    if (!next_.x.allFinite()) return;
    if (penalty_) next_.penalty = penalty_->prox(next_.x, penalty_->as_step(steps_), next_.x, true);
    next_.smooth = smooth(next_.x, next_.gradient);
    if (!std::isfinite(next_.value())) return;
    const auto move = next_.x - from_;
    const double allowed = move.cwiseAbs2().dot(metric_) / gamma_;
    // A move as small as the rounding of x shows nothing but the rounding of the gradient.
    const bool is_rounding =
        allowed * gamma_ <= 16 * square(kEpsilon<double>) * from_.cwiseAbs2().dot(metric_);
    curvature_ = is_rounding ? 0.5 : (next_.gradient - guess_).dot(move) / allowed;
    // Without momentum the values can be tested too, which covers a curvature that varies.
    if (beta == 0 && !is_rounding) {
      const double excess = next_.smooth.value - now_.smooth.value - guess_.dot(move);
      curvature_ = max(curvature_, 2 * (excess - rounding()) / allowed);
    }
  }

  /// Each time the residual has fallen much, one step sees all entries and chooses the next set.
  void revise_working_set(NarrowedSum& smooth, double slope, bool is_met) {
    if (!smooth.may_narrow()) return;
    if (!smooth.is_narrow()) {
      const Vector urge = now_.gradient.cwiseAbs2().cwiseQuotient(metric_);
      if (!smooth.narrow(now_.x.cwiseAbs() + last_.x.cwiseAbs(), urge)) return;
      for (Point* const point : {&last_, &now_}) smooth.mask(point->gradient);
      revise_below_ = slope / 4;
    } else if (is_met || slope < revise_below_) {
      smooth.widen();
      for (Point* const point : {&last_, &now_}) smooth(point->x, point->gradient);
    }
  }

  /// A guess that has the right units, which backtracking and growth then correct.
  [[nodiscard]] double first_step() const {
    const double slope = dual_norm(now_.gradient);
    const double guess = max(now_.magnitude() / slope, norm(now_.x) / 4) / slope;
    return guess > 0 && guess < kInfinity ? guess : 1;
  }

  /// Whether the objective and its curvature have all but vanished while x has grown.
  [[nodiscard]] bool has_flattened(const Point& first, double first_gamma, double slope) const {
    return slope > 0 && gamma_ > kMostGrowth * first_gamma &&
           now_.magnitude() < 1e-18 * first.magnitude() && norm(now_.x) > norm(first.x);
  }

  [[nodiscard]] double rounding() const { return 64 * kEpsilon<double> * now_.magnitude(); }

  static double square(double v) { return v * v; }

  [[nodiscard]] double norm(const Vector& x) const { return std::sqrt(x.cwiseAbs2().dot(scales_)); }

  [[nodiscard]] double dual_norm(const auto& gradient) const {
    return std::sqrt(gradient.cwiseAbs2().cwiseQuotient(scales_).sum());
  }

  static constexpr int kMostTries = 400;
  /// A step that has grown by more than this says that the objective is flat, not what its units
  /// are.
  static constexpr double kMostGrowth = 1e12;

  std::optional<Term> penalty_;
  bool knows_scales_;
  Laggards laggards_;
  Vector subgradient_;
  Vector scales_;
  /// The scales as far as the prox can follow them. Entry j has the step gamma / metric[j].
  Vector metric_;
  double gamma_ = 0;
  double momentum_ = 1;
  double revise_below_ = 0;
  /// The curvature along the last proposal, relative to the most that its step allows.
  double curvature_ = 0;
  Point last_;
  Point now_;
  Point next_;
  /// The extrapolated point and gradient.
  Vector from_;
  Vector guess_;
  Vector steps_;
};

/// The curvature of some smooth terms along each entry of x, up to a factor. It is empty unless a
/// design matrix makes the entries differ.
template <class Any = AnyFunction>
Vector curvature_scales(std::span<const Term> smooth, Index size) {
  Vector scales = Vector::Zero(size);
  bool is_known = false;
  for (const Term& term : smooth) {
    Vector own(term.size());
    const auto model = LinearModel::of<Any>(term.f);
    if (model && !model->X().is_implicit()) {
      own = model->scales() * (model->curvature() < kInfinity ? model->curvature() : 1);
      is_known = true;
    } else if (term.f.traits().calls_back) {
      return {};
    } else {
      term.f.do_coordinate_lipschitz({own.data(), term.layout});
      is_known |= own.size() > 0 && own.minCoeff() < own.maxCoeff();
    }
    scales.head(term.size()) += own;
  }
  if (!is_known || !scales.allFinite()) return {};
  LinearModel::fill_gaps(scales);
  return scales;
}

}  // namespace proxbase::solvers
