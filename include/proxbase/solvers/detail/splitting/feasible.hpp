#pragma once

#include "proxbase/solvers/detail/term.hpp"

namespace proxbase::solvers {

/// Moves a point that is nearly in the domain of every term into all of them, by projections that
/// leave its zeros alone. The iterates of a splitting method get there only in the limit.
class Feasibility {
 public:
  explicit Feasibility(std::span<const Term> terms) : terms_(terms), inward_(terms.size()) {}

  /// `movable` is 1 at the entries that may change, and 0 at the others. It may end short of a set.
  void restore(Vector& x, const Vector& movable) {
    const Vector given = x;
    const bool has_images =
        std::ranges::any_of(terms_, [](const Term& t) { return t.A && t.f.is_indicator(); });
    // Aiming inside a set reaches it in a few rounds, but an equality has no inside.
    if (has_images && in_rounds(x, movable, true)) return;
    x = given;
    in_rounds(x, movable, false);
  }

 private:
  bool in_rounds(Vector& x, const Vector& movable, bool aims_inside) {
    for (Vector& shift : inward_) shift.resize(0);
    last_normal_.setZero(x.size());
    for (int round = 0; round < kMostRounds; ++round) {
      bool is_inside = true;
      for (std::size_t k = 0; k < terms_.size(); ++k) {
        const Term& term = terms_[k];
        if (!term.f.is_proximable()) continue;
        term.forward(x, at_);
        if (term.value(at_) < kInfinity) continue;
        is_inside = false;
        find_excess(term);
        if (aims_inside && term.A) aim_inside(term, inward_[k]);
        if (!step(term, x, movable)) return false;
      }
      if (is_inside) return true;
    }
    return false;
  }

  /// With a vanishing step, the prox is the projection onto the domain.
  void find_excess(const Term& term) {
    term.prox(at_, {term.f.is_indicator() ? 1 : 1e-100}, nearest_);
    excess_ = at_ - nearest_;
  }

  /// Takes the excess over the set after that has been moved inward, wherever it was exceeded.
  void aim_inside(const Term& term, Vector& shift) {
    if (shift.size() == 0) shift.setZero(at_.size());
    const double margin = max(shift.lpNorm<Eigen::Infinity>(),
                              shift.isZero(0) ? excess_.lpNorm<Eigen::Infinity>() : 0);
    shift = (shift.array() == 0).select(margin * excess_.cwiseSign(), shift);
    at_ += shift;
    find_excess(term);
  }

  /// Polyak's step: onto the halfspace that the excess shows to hold the set. It keeps to the last
  /// such halfspace too, or else the steps would zigzag in a narrow corner.
  bool step(const Term& term, Vector& x, const Vector& movable) {
    normal_.setZero(x.size());
    term.add_adjoint(excess_, normal_, scratch_);
    const double whole = normal_.squaredNorm();
    normal_.array() *= movable.array();
    const double part = normal_.squaredNorm();
    if (!(part > 0)) return false;
    if (!term.A && part == whole) {
      x.head(term.size()) = nearest_;
      last_normal_.setZero();
    } else {
      const double against = -normal_.dot(last_normal_);
      if (against > 0) normal_ += against / last_normal_.squaredNorm() * last_normal_;
      x -= excess_.squaredNorm() / normal_.squaredNorm() * normal_;
      last_normal_.swap(normal_);
    }
    return x.allFinite();
  }

  static constexpr int kMostRounds = 200;

  std::span<const Term> terms_;
  std::vector<Vector> inward_;
  Vector at_;
  Vector nearest_;
  Vector excess_;
  Vector normal_;
  Vector last_normal_;
  Vector scratch_;
};

}  // namespace proxbase::solvers
