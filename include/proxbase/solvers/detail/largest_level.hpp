#pragma once

#include "proxbase/solvers/detail/plan.hpp"

namespace proxbase::solvers {

/// A level at which a penalty outweighs any data.
inline constexpr double kHugeLevel = 1e100;

/// Finds the least level at which the null model, the solution at a huge level, still solves the
/// problem. There a proximal gradient step from it goes where it goes at the huge level.
class LargestLevel {
 public:
  using TermAtLevel = FunctionRef<Term(double level)>;

  /// `steps` must suit the penalty. They matter only if it is not convex.
  LargestLevel(std::string_view who, TermAtLevel penalty, const Vector& null_model,
               const Vector& gradient, Vector steps)
      : who_(who),
        penalty_(penalty),
        steps_(std::move(steps)),
        argument_(null_model - steps_.cwiseProduct(gradient)) {
    prox_at(kHugeLevel, resting_);
    prox_at(kHugeLevel / 1e10, point_);
    if (is_ridge()) refuse();
    rounding_ = 16 * kEpsilon<double> * argument_.lpNorm<Eigen::Infinity>();
    guess_ = gradient.lpNorm<Eigen::Infinity>();
  }

  /// Nothing if no level is small enough to make a coefficient active.
  std::optional<double> find() {
    if (!(guess_ > 0)) return std::nullopt;
    // `low` makes x move, by `move`, and `high` does not.
    double high = kInfinity;
    double low = guess_;
    double move = 0;
    for (double factor = 2; (move = move_at(low)) == 0; factor *= factor) {
      high = std::exchange(low, low / factor);
      if (low < 1e-60 * guess_) return std::nullopt;
    }
    double lower = low / 2;
    double lower_move = move_at(lower);
    for (int round = 0; high > low * (1 + kAccuracy); ++round) {
      if (low > kHugeLevel / 1e10) refuse();
      // For a norm the move is piecewise linear in the level, so secants end the search exactly.
      double level = low + move * (low - lower) / (lower_move - move);
      level = clamp(level, low * (1 + kAccuracy / 2), high * (1 - kAccuracy / 2));
      if (!(lower_move > move) || (round > 8 && round % 2 == 0))
        level = high < kInfinity ? std::sqrt(low * high) : 16 * low;
      if (const double moved = move_at(level); moved == 0) {
        high = level;
      } else {
        lower = std::exchange(low, level);
        lower_move = std::exchange(move, moved);
      }
    }
    return high;
  }

 private:
  static constexpr double kAccuracy = 1e-12;

  [[noreturn]] void refuse() const {
    fail(who_, "no level of this penalty makes all coefficients inactive; pass levels");
  }

  void prox_at(double level, Vector& out) const {
    const Term term = penalty_(level);
    term.prox(argument_, term.as_step(steps_), out);
  }

  /// Whether some entry only tends to zero as the level grows.
  [[nodiscard]] bool is_ridge() const {
    return (point_.array().abs() > 1e5 * resting_.array().abs() && resting_.array() != 0 &&
            point_.array().abs() < 1e-40 * argument_.array().abs())
        .any();
  }

  double move_at(double level) {
    prox_at(level, point_);
    const auto apart = (point_ - resting_).array().abs();
    return (resting_.array() == 0 || apart > rounding_).select(apart, 0).maxCoeff();
  }

  std::string_view who_;
  TermAtLevel penalty_;
  Vector steps_;
  Vector argument_;
  Vector resting_;
  Vector point_;
  double rounding_ = 0;
  double guess_ = 0;
};

}  // namespace proxbase::solvers
