#pragma once

#include "proxbase/solvers/detail/coordinate/proximal_newton.hpp"

namespace proxbase::solvers {

/// Finds the blocks outside a working set that want to move, by one proximal gradient step of all
/// of x.
class Screen {
 public:
  struct Candidate {
    Index id;
    /// Its part of the square of the residual.
    double score;
  };

  explicit Screen(const ProximalNewton& at) : scales_(at.model().scales()) {
    const LinearModel& model = at.model();
    const Index width = model.width();
    if (at.is_profiled() && model.weights().sum() > 0) {
      Vector sums(model.X().cols());
      model.X().multiply(Direction::Transposed, model.weights().data(), sums.data());
      for (Index j = 0; j < sums.size(); ++j) {
        auto squares = scales_.segment(j * width, width).array();
        squares = (squares - sums[j] * sums[j] / model.weights().sum()).max(1e-14 * squares);
      }
    }
    scales_.conservativeResize(at.x().size() - (at.is_profiled() ? width : 0));
    metric_ = scales_;
    at.set().penalty().level_within_groups(metric_);
  }

  /// Computes the gradient of the loss, with a profiled intercept at its best.
  void update(ProximalNewton& at) { at.gradient(gradient_); }

  /// Lists the blocks outside the set that would move if the gradient were `inflation` times
  /// larger. Returns the norm of their residual.
  double find(const ProximalNewton& at, double inflation) {
    const WorkingSet& set = at.set();
    const Blocks& all = set.all_blocks();
    if (!(abs(at.curvature() - curvature_) < curvature_ / 4)) {
      curvature_ = at.curvature();
      steps_ = (curvature_ * metric_).cwiseInverse();
    }
    const auto x = at.x().head(scales_.size());
    trial_ = x - inflation * steps_.cwiseProduct(gradient_);
    set.penalty().prox(trial_, {1, steps_.data()}, trial_);
    candidates_.clear();
    places_.resize(all.count());
    double total = 0;
    for (Index first = 0; first < trial_.size(); first += kStretch) {
      const Index end = std::min(first + kStretch, trial_.size());
      if (end - first == kStretch && trial_.segment<kStretch>(first).cwiseAbs().sum() == 0)
        continue;
      for (Index i = first; i < end; ++i) {
        if (trial_[i] == 0 || set.holds(all.block_of(i))) continue;
        const double slope = trial_[i] / steps_[i];
        const double score = slope * slope / (at.curvature() * scales_[i]);
        candidate(all.block_of(i)).score += score;
        total += score;
      }
    }
    return std::sqrt(total);
  }

  [[nodiscard]] const Vector& gradient() const { return gradient_; }
  [[nodiscard]] std::span<Candidate> candidates() { return candidates_; }

  /// Whether the last `find` has left a block at zero.
  [[nodiscard]] bool rests(std::span<const Index> members) const {
    return std::ranges::all_of(members, [&](Index i) { return trial_[i] == 0; });
  }

 private:
  /// Most entries stay at zero, and are passed over this many at a time.
  static constexpr int kStretch = 8;

  Candidate& candidate(Index id) {
    std::size_t& place = places_[id];
    if (place >= candidates_.size() || candidates_[place].id != id) {
      place = candidates_.size();
      candidates_.push_back({id, 0});
    }
    return candidates_[place];
  }

  /// The curvature along each entry, per unit of that of the scalar loss.
  Vector scales_;
  Vector metric_;
  double curvature_ = 0;
  Vector steps_;

  Vector gradient_;
  Vector trial_;
  std::vector<Candidate> candidates_;
  /// Where a block is among the candidates, if it is.
  std::vector<std::size_t> places_;
};

}  // namespace proxbase::solvers
