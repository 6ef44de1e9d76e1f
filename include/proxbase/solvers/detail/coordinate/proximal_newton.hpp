#pragma once

#include "proxbase/solvers/detail/coordinate/working_set.hpp"
#include "proxbase/solvers/detail/progress.hpp"

namespace proxbase::solvers {

/// A point with its linear predictor, and the expansion of the loss about it on a working set.
///
/// A caller moves `x()` on that expansion, and `commit` then goes as far that way as the loss
/// itself allows. For squares, that is all the way.
class ProximalNewton {
 public:
  /// With `profiles`, an intercept that the penalty does not see is no coordinate, but follows the
  /// others exactly.
  ProximalNewton(LinearModel model, Term penalty, Vector x0, bool profiles)
      : model_(std::move(model)),
        x_(std::move(x0)),
        profiled_(profiles && model_.has_intercept() && penalty.size() < x_.size()),
        set_(model_, std::move(penalty), profiled_, x_.size() - (profiled_ ? model_.width() : 0)) {
    const Term& g = set_.penalty();
    if (!(g.value(x_) < kInfinity)) g.prox(x_, {}, x_);
    restart_at(x_);
  }

  [[nodiscard]] const LinearModel& model() const { return model_; }
  [[nodiscard]] WorkingSet& set() { return set_; }
  [[nodiscard]] const WorkingSet& set() const { return set_; }
  [[nodiscard]] Vector& x() { return x_; }
  [[nodiscard]] const Vector& x() const { return x_; }
  [[nodiscard]] bool is_profiled() const { return profiled_; }
  [[nodiscard]] double loss() const { return loss_; }
  [[nodiscard]] double value() const { return loss_ + penalty_; }
  [[nodiscard]] double magnitude() const { return abs(loss_) + abs(penalty_); }
  /// The mean second derivative of the scalar loss, when the expansion was made.
  [[nodiscard]] double curvature() const { return curvature_; }

  /// The norm of x in the metric of the curvature.
  [[nodiscard]] double norm() const {
    const double intercepts = profiled_ ? x_.tail(model_.width()).norm() : 0;
    return set_.norm(x_) + intercepts * std::sqrt(set_.expansion().total_curvature());
  }

  /// Computes the predictor of another point from the whole of X.
  void restart_at(const Vector& x) {
    x_ = x;
    const Index width = model_.width();
    eta_.setZero(width, model_.rows());
    if (!x_.head(model_.X().cols() * width).isZero(0))
      model_.X().multiply(Direction::Forward, x_.data(), eta_.data(), width);
    if (model_.has_intercept()) eta_.colwise() += x_.tail(width);
    eta_.transposeInPlace();
    loss_ = model_.evaluate(x_, eta_, theta_);
    penalty_ = set_.penalty().value(x_);
    is_behind_ = false;
    if (std::isfinite(loss_)) update_curvatures();
  }

  void replace_penalty(Term penalty) {
    set_.replace_penalty(std::move(penalty));
    penalty_ = set_.penalty().value(x_);
  }

  /// The derivatives of the loss in η.
  const Matrix& theta() {
    if (std::exchange(is_behind_, false)) {
      find_changes();
      eta_ += eta_change_;
      if (profiled_) x_.tail(model_.width()) = center_intercepts_ + intercept_changes_;
      loss_ = model_.evaluate(x_, eta_, theta_);
      is_expanded_ = false;
    }
    return theta_;
  }

  /// θ in C order, as X takes it. A profiled intercept counts as being at its best.
  const Vector& centered_theta() {
    centered_.resize(theta().size());
    auto rows = Matrix::Map(centered_.data(), model_.width(), model_.rows());
    rows = theta_.transpose();
    const Vector& weights = model_.weights();
    for (Index c = 0; profiled_ && weights.sum() > 0 && c < model_.width(); ++c)
      rows.row(c) -= theta_.col(c).sum() / weights.sum() * weights.transpose();
    return centered_;
  }

  /// Writes the gradient of the loss in all entries but a profiled intercept.
  void gradient(Vector& out) {
    if (!model_.is_regression()) return void(out = theta());
    out.resize(x_.size() - (profiled_ ? model_.width() : 0));
    model_.X().multiply(Direction::Transposed, centered_theta().data(), out.data(), model_.width());
    if (model_.has_intercept() && !profiled_) out.tail(model_.width()) = theta_.colwise().sum();
  }

  /// Makes the working set the first blocks of a list, up to one that is repeated. Returns how
  /// many.
  Index work_on(std::span<const Index> ids) {
    if (std::ranges::equal(ids, set_.blocks(), {}, {}, &WorkingSet::Block::id))
      return std::ssize(ids);
    return set_to_change().replace(ids);
  }

  /// For a change of the working set, which `expand` must follow.
  WorkingSet& set_to_change() {
    theta();
    is_expanded_ = false;
    return set_;
  }

  /// Makes the expansion describe the loss at x, if it does not.
  void expand(bool may_build_gram = true) {
    if (std::exchange(is_expanded_, true)) return;
    set_.set_gradient(theta_, may_build_gram);
    center_.resize(set_.size());
    for (Index i = 0; i < set_.size(); ++i) center_[i] = x_[set_.entries()[i].flat];
    if (profiled_) center_intercepts_ = x_.tail(model_.width());
    center_loss_ = loss_;
    // With the Gram matrix of all of X, squares need no predictor.
    is_tracked_ = model_.is_quadratic() && set_.holds_all() && set_.expansion().has_gram();
    if (is_tracked_) set_.expansion().slopes(set_.entries(), center_slopes_);
  }

  /// The norm of the gradient mapping in the working set and the intercept.
  double residual() {
    expand();
    return std::hypot(set_.residual(x_),
                      is_behind_ ? 0 : std::sqrt(set_.expansion().intercept_gain()));
  }

  /// Returns the part of the move that was made. With `keeps_hessian`, only the gradient of the
  /// next expansion is new.
  double commit(bool keeps_hessian) {
    if (model_.is_quadratic()) {
      penalty_ = set_.penalty().value(x_);
      is_behind_ = true;
      if (!is_tracked_ || !track()) theta();
      return 1;
    }
    const double length = search();
    // Damping, as by Levenberg and Marquardt, makes up for curvature that the expansion has missed.
    damping_ = length == 1 ? damping_ / 10 : max(damping_, 1e-4 * curvature_) / max(length, 0.03);
    is_expanded_ = false;
    if (!keeps_hessian || length < 1) update_curvatures();
    return length;
  }

  /// Whether the loss and its curvature have all but vanished, though its gradient has not.
  [[nodiscard]] bool has_flattened(double first_magnitude) const {
    // These come so near to zero only where the classes are separable, or the ranking is perfect.
    if (model_.is_shift_invariant()) return penalty_ == 0 && loss_ < 1e-7 * first_magnitude;
    return !model_.is_quadratic() && magnitude() < 1e-18 * first_magnitude && loss_ > 0 &&
           curvature_ < 1e-15 * model_.curvature();
  }

 private:
  void update_curvatures() {
    PredictorHessian hessian = model_.hessian(eta_);
    const double weight = model_.weights().sum() * static_cast<double>(hessian.diagonal().cols());
    curvature_ = weight > 0 ? hessian.diagonal().sum() / weight : 1;
    if (curvature_ + damping_ == 0) damping_ = 1e-4 * min(model_.curvature(), 1.0);
    curvature_ += damping_;
    hessian.damp(damping_ * model_.weights());
    set_.set_hessian(std::move(hessian));
    is_expanded_ = false;
  }

  /// Finds the loss and the intercepts from the expansion alone. Returns false if its rounding may
  /// show, which grows with the distance from its center.
  bool track() {
    Expansion& expansion = set_.expansion();
    expansion.slopes(set_.entries(), slopes_);
    subtract_center();
    loss_ =
        center_loss_ + changes_.dot(slopes_ + center_slopes_) / 2 - expansion.intercept_gain() / 2;
    expansion.intercept_changes(set_.entries(), changes_, intercept_changes_);
    if (profiled_) x_.tail(model_.width()) = center_intercepts_ + intercept_changes_;
    double distance = expansion.intercept_gain();
    for (Index i = 0; i < changes_.size(); ++i)
      distance += changes_[i] * changes_[i] * expansion.diagonal(set_.entries()[i]);
    return distance < 1e4 * magnitude();
  }

  void subtract_center() {
    changes_.resize(set_.size());
    for (Index i = 0; i < set_.size(); ++i) changes_[i] = x_[set_.entries()[i].flat] - center_[i];
  }

  void find_changes() {
    subtract_center();
    set_.expansion().intercept_changes(set_.entries(), changes_, intercept_changes_);
    set_.expansion().predictor_change(set_.entries(), changes_, eta_change_);
    eta_change_.rowwise() += intercept_changes_.transpose();
  }

  /// Armijo's backtracking from x towards the center.
  double search() {
    find_changes();
    const double before = value();
    const double rounding = 16 * kEpsilon<double> * magnitude();
    double penalty = set_.penalty().value(x_);
    const double promise = min(theta_.cwiseProduct(eta_change_).sum() + penalty - penalty_, 0.0);
    // A nonconvex penalty may rise between two points, and then only a shorter step helps.
    const int most = set_.penalty().f.is_convex() ? 60 : 3;
    double length = 1;
    for (int tries = 0; tries < most; ++tries) {
      trial_eta_ = eta_ + length * eta_change_;
      const double loss = model_.evaluate(x_, trial_eta_, trial_theta_);
      if (loss + penalty <= before + 1e-2 * length * promise + rounding) {
        eta_.swap(trial_eta_);
        theta_.swap(trial_theta_);
        std::tie(loss_, penalty_) = std::pair(loss, penalty);
        if (profiled_) x_.tail(model_.width()) += length * intercept_changes_;
        return length;
      }
      length *= loss - before < -100 * promise ? 0.5 : 0.1;
      move_to(length);
      penalty = set_.penalty().value(x_);
    }
    move_to(0);
    return 0;
  }

  void move_to(double length) {
    for (Index i = 0; i < set_.size(); ++i)
      x_[set_.entries()[i].flat] = center_[i] + (length > 0 ? length * changes_[i] : 0);
  }

  LinearModel model_;
  Vector x_;
  bool profiled_;
  WorkingSet set_;
  double loss_ = 0;
  double penalty_ = 0;
  Matrix eta_;
  Matrix theta_;
  /// Whether η and θ are still those of the center, though x has moved on.
  bool is_behind_ = false;
  double curvature_ = 1;
  double damping_ = 0;

  bool is_expanded_ = false;
  bool is_tracked_ = false;
  /// The point about which the loss is expanded, in the order of the working set.
  Vector center_;
  Vector center_intercepts_;
  Vector center_slopes_;
  double center_loss_ = 0;

  Vector centered_;
  Vector slopes_;
  Vector changes_;
  Vector intercept_changes_;
  Matrix eta_change_;
  Matrix trial_eta_;
  Matrix trial_theta_;
};

}  // namespace proxbase::solvers
