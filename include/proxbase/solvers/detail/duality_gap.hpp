#pragma once

#include "proxbase/solvers/detail/coordinate/blocks.hpp"
#include "proxbase/solvers/detail/linear_model.hpp"

namespace proxbase::solvers {

/// The duality gap of least squares plus a norm, at x with the loss `loss`. `gradient` is that of
/// the loss with any intercept at its best. Nothing for other problems.
///
/// The dual point is the residual, scaled by s until the gradient is in the dual ball of the norm.
inline std::optional<double> duality_gap(const LinearModel& model, const Term& penalty,
                                         const Vector& x, double loss, const Vector& gradient) {
  const AnyFunction& g = penalty.f;
  const bool is_norm =
      g.is_convex() && g.is_homogeneous() && g.is_sign_invariant() && !g.traits().calls_back;
  const auto& groups = g.coordinate_groups();
  const bool has_all = penalty.size() == gradient.size() &&
                       (groups ? groups->covers(penalty.size()) : g.traits().sloped);
  if (!model.is_regression() || !model.is_quadratic() || !is_norm || !has_all) return std::nullopt;

  // The violation is the dual norm of a coordinate less its level, up to a sparse group's
  // threshold.
  const Index count = g.coordinates_shape(penalty.layout.shape).size();
  Vector violations(count);
  const auto find_violations = [&](double s) {
    const Vector scaled = s * gradient;
    g.do_kkt_violation<double>({scaled.data(), penalty.layout}, violations.data());
  };
  find_violations(0);
  const Vector levels = -violations;
  if (!(levels.array() > 0).all()) return std::nullopt;
  find_violations(1);
  // A violation is convex in s, and so at most linear between the two ends.
  const double s =
      count == 0
          ? 1
          : 1 / (1 +
                 (violations.array() > 0).select(violations.cwiseQuotient(levels), 0).maxCoeff());
  return max(
      penalty.value(x) + s * gradient.dot(x.head(gradient.size())) + (1 - s) * (1 - s) * loss, 0.0);
}

}  // namespace proxbase::solvers
