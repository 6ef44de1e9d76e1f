#pragma once

#include "proxbase/solvers/detail/splitting/roles.hpp"

namespace proxbase::solvers {

/// A point of a splitting method, with the products that are linear in it.
struct PrimalDual {
  Vector x;
  Vector gradient;
  /// For each dual term, its variable y and A x.
  std::vector<Vector> y;
  std::vector<Vector> images;
  /// Σ Aᵀy
  Vector pull;

  /// Calls `visit` on each of the vectors, with the same of the others.
  template <class Visit, class... Others>
  void for_each(const Visit& visit, const Others&... others) {
    visit(x, others.x...);
    visit(gradient, others.gradient...);
    visit(pull, others.pull...);
    for (std::size_t k = 0; k < y.size(); ++k) {
      visit(y[k], others.y[k]...);
      visit(images[k], others.images[k]...);
    }
  }
};

/// The step of Chambolle and Pock, with a gradient for the smooth terms as in that of Condat and
/// Vũ. Where the metric is exactly Σ σ AᵀA, it is the step of ADMM.
class PrimalDualStep {
 public:
  PrimalDualStep(Roles roles, Index size)
      : roles_(std::move(roles)),
        smooth_(roles_.smooth),
        metric_(size, roles_.has_dense_metric, roles_.duals, roles_.smooth, primal()),
        weights_(count() + 1, 1),
        proxes_(count()) {}
  PrimalDualStep(const PrimalDualStep&) = delete;
  PrimalDualStep& operator=(const PrimalDualStep&) = delete;
  ~PrimalDualStep() = default;

  [[nodiscard]] const Roles& roles() const { return roles_; }
  [[nodiscard]] const Term* primal() const { return roles_.primal ? &*roles_.primal : nullptr; }
  [[nodiscard]] std::size_t count() const { return roles_.duals.size(); }
  [[nodiscard]] const PrimalMetric& metric() const { return metric_; }
  /// The step σ of each dual variable, and last the factor of the smooth terms' curvature. After a
  /// change, call `apply_weights`.
  [[nodiscard]] std::vector<double>& weights() { return weights_; }
  void apply_weights() { metric_.set_weights(weights_); }

  // Of the last step.

  /// The point at which y is a subgradient of dual term k. It tends to A x.
  [[nodiscard]] const Vector& prox_point(std::size_t k) const { return proxes_[k]; }
  [[nodiscard]] const Total& smooth_value() const { return smooth_value_; }
  /// The curvature of the smooth terms along it, over their part of the metric without its factor.
  [[nodiscard]] double curvature() const { return curvature_; }
  /// Its length, in the norm in which steps never lengthen.
  [[nodiscard]] double length() const { return length_; }

  PrimalDual start_at(const Vector& x) {
    PrimalDual at{x, {}, {}, std::vector<Vector>(count()), Vector::Zero(x.size())};
    smooth_value_ = smooth_(x, at.gradient);
    for (std::size_t k = 0; k < count(); ++k) {
      roles_.duals[k].forward(x, at.images[k]);
      at.y.emplace_back(Vector::Zero(at.images[k].size()));
    }
    return at;
  }

  /// Returns false if the point is outside the domain of the smooth terms.
  bool refresh_gradient(PrimalDual& at) { return std::isfinite(smooth_(at.x, at.gradient).value); }

  /// Returns false, with `to` unfinished, if the smooth terms curve more than the metric allows.
  bool operator()(const PrimalDual& from, PrimalDual& to) {
    move_ = from.gradient + from.pull;
    metric_.descend(from.x, move_, to.x);
    curvature_ = kInfinity;
    if (!to.x.allFinite()) return false;
    if (primal()) primal()->prox(to.x, primal()->as_step(metric_.steps()), to.x);
    move_ = to.x - from.x;
    if (!take_gradient(from, to)) return false;

    double squares = metric_.squared_norm(move_);
    to.pull.setZero();
    for (std::size_t k = 0; k < count(); ++k) {
      const Term& term = roles_.duals[k];
      const double sigma = weights_[k];
      Vector& y = to.y[k];
      term.forward(to.x, to.images[k]);
      y = from.y[k] / sigma + 2 * to.images[k] - from.images[k];
      term.prox(y, {1 / sigma}, proxes_[k]);
      y = sigma * (y - proxes_[k]);
      term.add_adjoint(y, to.pull, scratch_);
      squares += (y - from.y[k]).dot((y - from.y[k]) / sigma - 2 * (to.images[k] - from.images[k]));
    }
    length_ = std::sqrt(max(squares, 0.0));
    return true;
  }

  /// The sum of the terms' subgradients after a step, which is zero at a solution.
  [[nodiscard]] Vector dual_residual(const PrimalDual& from, const PrimalDual& to) const {
    if (!primal()) return to.gradient + to.pull;
    return metric_.times(from.x - to.x) + (to.gradient - from.gradient) + (to.pull - from.pull);
  }

 private:
  bool take_gradient(const PrimalDual& from, PrimalDual& to) {
    if (!roles_.smooth.empty()) {
      smooth_value_ = smooth_(to.x, to.gradient);
      if (!std::isfinite(smooth_value_.value)) return false;
      const double squares = metric_.squared_norm(count(), move_);
      // A move as small as the rounding of x shows nothing but the rounding of the gradient.
      if (squares > 1e-24 * metric_.squared_norm(count(), to.x)) {
        curvature_ = (to.gradient - from.gradient).dot(move_) / squares;
        return curvature_ <= 1.2 * weights_.back();
      }
    }
    curvature_ = 0;
    return true;
  }

  Roles roles_;
  SmoothSum smooth_;
  PrimalMetric metric_;
  std::vector<double> weights_;
  std::vector<Vector> proxes_;
  Total smooth_value_;
  double curvature_ = 0;
  double length_ = 0;
  Vector move_;
  Vector scratch_;
};

}  // namespace proxbase::solvers
