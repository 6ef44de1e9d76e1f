#pragma once

#include "proxbase/solvers/detail/largest_level.hpp"
#include "proxbase/solvers/detail/solve.hpp"

namespace proxbase::solvers {

/// Solves a loss plus a penalty at one level after another, each from the last solution.
template <class Any = AnyFunction>
class PathSolver {
 public:
  /// Chooses the levels, if they are not given.
  PathSolver(const AnyFunction& loss, const PenaltyAtLevel& penalty, const PathOptions& options)
      : loss_(loss),
        penalty_(penalty),
        options_(options),
        of_loss_(kWho, {&loss_, 1}, {}),
        each_{.tol = options.tol, .maxiter = options.maxiter} {
    check_limits(kWho, options.tol, options.maxiter);
    if (options.count < 1) fail(kWho, "count must be at least 1, got ", options.count);
    if (options.ratio) kFraction.check(kWho, "ratio", *options.ratio);
    x_.setZero(of_loss_.size());
    if (!options.levels) {
      choose_levels();
      return;
    }
    levels_ = *options.levels;
    for (const double level : levels_) kNonnegative.check(kWho, "levels", level);
  }

  [[nodiscard]] const Shape& shape() const { return of_loss_.shape(); }
  [[nodiscard]] const std::vector<double>& levels() const { return levels_; }

  /// Writes each solution to a row of `x`, which is all zeros. The result has all but x.
  PathResult run(double* x) {
    const Index count = std::ssize(levels_);
    PathResult path{Vector::Map(levels_.data(), count), {}, shape(), Vector(count), {}, {}};
    path.success.resize(count);
    path.nit.resize(count);
    for (Index k = 0; k < count; ++k, x += of_loss_.size()) {
      if (k > 0 || options_.levels) solve_at(levels_[k], k > 0 ? levels_[k] / levels_[k - 1] : 1);
      std::tie(path.fun[k], path.success[k], path.nit[k]) =
          std::tie(last_.fun, last_.success, last_.nit);
      // Pages that hold only zeros are never touched.
      const Vector& solution = point();
      for (Index i = 0; i < solution.size(); ++i) {
        if (solution[i] != 0) x[i] = solution[i];
      }
      if (options_.verbose) show(k);
    }
    return path;
  }

 private:
  static constexpr std::string_view kWho = "minimize_path";

  [[nodiscard]] const Vector& point() { return coordinates_ ? coordinates_->point().x() : x_; }

  void solve_at(double level, double ratio) {
    const AnyFunction penalty = penalty_(level);
    if (!coordinates_ || !continues_with(penalty, ratio)) {
      x_ = point();
      coordinates_.reset();
      const Problem problem(kWho, std::array{loss_, penalty}, {});
      CoordinateForm form = coordinate_form<Any>(problem);
      if (!form.penalty || !suits_coordinates(*form.penalty) || has_lost_patience_)
        return solve_afresh(problem);
      coordinates_.emplace(std::move(*form.model), std::move(*form.penalty), x_, true);
      ensure_finite_start(problem, coordinates_->point());
    }
    Progress progress(each_, Method::Coordinate, shape(), CoordinateMethod::kTol);
    const ProximalNewton& at = coordinates_->point();
    if (at.set().all_blocks().are_groups() || std::ranges::any_of(of_loss_.terms(), has_kink<Any>))
      progress.limit_patience(CoordinateMethod::kPatience);
    const Outcome outcome = coordinates_->minimize(progress);
    last_ = progress.finish(outcome, at.value());
    const bool is_slow = outcome == Outcome::Cap && progress.has_lost_patience();
    if (!is_slow && !is_near_a_kink<Any>(of_loss_.terms(), at.x(), at.magnitude())) return;
    has_lost_patience_ = true;
    x_ = point();
    coordinates_.reset();
    solve_afresh(Problem(kWho, std::array{loss_, penalty}, {}));
  }

  void solve_afresh(const Problem& problem) {
    each_.x0 = Parameter(shape(), {x_.begin(), x_.end()});
    last_ = solve<Any>(problem, each_);
    x_ = std::move(last_.x);
  }

  /// The terms that come with a loss, such as a ridge, join those of the penalty.
  bool continues_with(const AnyFunction& penalty, double ratio) {
    std::vector<Term> terms = of_loss_.terms_of<Any>(penalty);
    if (of_loss_.terms().size() > 1) {
      for (const Term& term : of_loss_.terms()) {
        if (!LinearModel::of<Any>(term.f)) terms.push_back(term);
      }
    }
    std::string obstacle;
    const auto one = as_one_penalty<Any>(std::move(terms), of_loss_.coefficients(), obstacle);
    return one && coordinates_->continue_with(*one, ratio);
  }

  /// The one term of the penalty at a level.
  [[nodiscard]] Term term_at(double level) const {
    std::vector<Term> terms = of_loss_.terms_of<Any>(penalty_(level));
    join_terms<Any>(terms);
    if (terms.size() > 1 || terms[0].A || !terms[0].f.is_proximable())
      fail(kWho, "the largest level is known only for a penalty with a prox; pass levels");
    return terms[0];
  }

  /// Leaves the null model as the solution of the first level.
  void choose_levels() {
    const Term huge = term_at(kHugeLevel);
    if (!loss_.is_smooth())
      fail(kWho, "the largest level is known only for a smooth loss; pass levels");
    solve_at(kHugeLevel, 1);
    const Vector& x = point();
    Vector gradient;
    const Total loss = SmoothSum(of_loss_.terms())(x, gradient);
    const auto term_at_level = [this](double level) { return term_at(level); };
    const std::optional<double> largest =
        LargestLevel(kWho, term_at_level, x, gradient, steps_for(huge, x, gradient)).find();
    if (!largest)
      fail(kWho, "no coefficient is active at any level, as when y is constant; pass levels");

    const auto& rows = of_loss_.terms()[0].f.predictor_shape();
    const bool is_wide = rows && shape().rank() > 0 && of_loss_.coefficients()[0] > (*rows)[0];
    const double ratio = options_.ratio.value_or(is_wide ? 1e-2 : 1e-4);
    for (Index k = 0; k < options_.count; ++k)
      levels_.push_back(*largest *
                        std::pow(ratio, static_cast<double>(k) / max(options_.count - 1.0, 1.0)));
    last_.fun = loss.value + term_at(*largest).value(x);
  }

  /// For a convex penalty any steps will do, and these keep x from drowning the gradient.
  [[nodiscard]] Vector steps_for(const Term& penalty, const Vector& x,
                                 const Vector& gradient) const {
    const double balance = 1e3 * x.lpNorm<Eigen::Infinity>() / gradient.lpNorm<Eigen::Infinity>();
    if (penalty.f.is_convex())
      return Vector::Constant(x.size(), balance > 0 && balance < kInfinity ? balance : 1);
    Vector scales = curvature_scales<Any>(of_loss_.terms(), x.size());
    if (scales.size() == 0) {
      const double bound = loss_.lipschitz();
      scales.setConstant(x.size(), bound > 0 && bound < kInfinity ? bound : 1);
    }
    penalty.level_within_groups(scales);
    return scales.cwiseInverse();
  }

  void show(Index k) {
    std::array<char, 128> line{};
    std::snprintf(line.data(), line.size(),
                  "level %td of %zu  %.4g  fun %.10g  nonzeros %td  nit %td", k + 1, levels_.size(),
                  levels_[k], last_.fun, (point().array() != 0).count(), last_.nit);
    options_.print(line.data() + (last_.success ? "" : ": " + last_.message));
  }

  AnyFunction loss_;
  const PenaltyAtLevel& penalty_;
  const PathOptions& options_;
  Problem of_loss_;
  MinimizeOptions each_;
  std::vector<double> levels_;
  /// It holds x, and all that it has learned of the loss, while it can take the penalty.
  std::optional<CoordinateMethod> coordinates_;
  bool has_lost_patience_ = false;
  Vector x_;
  MinimizeResult last_;
};

}  // namespace proxbase::solvers
