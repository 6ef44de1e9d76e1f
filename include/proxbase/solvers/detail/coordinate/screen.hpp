#pragma once

#include "proxbase/solvers/detail/coordinate/gradient_memory.hpp"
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

  explicit Screen(const ProximalNewton& at)
      : scales_(at.model().scales(at.is_profiled())), memory_(at.model().weights()) {
    scales_.conservativeResize(at.x().size() - (at.is_profiled() ? at.model().width() : 0));
    metric_ = scales_;
    at.set().penalty().level_within_groups(metric_);
  }

  /// Computes the gradient of the loss, or an estimate of it where that shows a block to rest.
  void update(ProximalNewton& at) {
    const LinearModel& model = at.model();
    const double column_cost = static_cast<double>(model.X().stored()) *
                               (model.X().is_sparse() ? 6 : 1) /
                               static_cast<double>(scales_.size());
    const bool may_estimate = model.is_regression() && model.width() == 1 &&
                              scales_.size() == model.X().cols() && column_cost >= kCheapColumn &&
                              at.set().penalty().f.is_sign_invariant();
    if (may_estimate && !memory_.is_empty() && estimate(at)) return;
    at.gradient(gradient_);
    if (may_estimate) memory_.remember(at.centered_theta(), gradient_);
  }

  /// Lists the blocks outside the set that would move if the gradient were `inflation` times
  /// larger. Returns the norm of their residual.
  double find(const ProximalNewton& at, double inflation) {
    return find_movers(at, inflation * gradient_);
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
  /// Below this cost, a column is read as quickly as its entry of the gradient is estimated.
  static constexpr double kCheapColumn = 100;

  /// Computes only the entries of the blocks that would move with the largest gradient that the
  /// estimate allows. Returns false if they are too many for that to pay.
  bool estimate(ProximalNewton& at) {
    const Vector& theta = at.centered_theta();
    const double error = memory_.estimate(theta, gradient_);
    if (!std::isfinite(error)) return false;
    if (norms_.size() == 0) norms_ = scales_.cwiseSqrt();
    find_movers(at, gradient_.cwiseAbs() + error * norms_);
    suspects_.clear();
    for (const Candidate& suspect : candidates_) {
      for (const Index j : at.set().all_blocks().members(suspect.id)) suspects_.push_back(j);
    }
    const LinearOperator& X = at.set().expansion().columns().source();
    const auto& profile = X.storage().profile();
    // Single columns cost several times their part of a whole product, unless they are contiguous.
    const double share = !profile.cuts_columns ? 0 : X.is_sparse() || profile.by_rows ? 0.03 : 0.15;
    if (static_cast<double>(suspects_.size()) > share * static_cast<double>(X.cols())) return false;
    exact_.resize(std::ssize(suspects_));
    if (!suspects_.empty())
      X.multiply_columns(Direction::Transposed, suspects_, theta.data(), exact_.data());
    gradient_(suspects_) = exact_;
    return true;
  }

  template <class Gradient>
  double find_movers(const ProximalNewton& at, const Gradient& gradient) {
    if (!(abs(at.curvature() - curvature_) < curvature_ / 4)) {
      curvature_ = at.curvature();
      steps_ = (curvature_ * metric_).cwiseInverse();
    }
    trial_ = at.x().head(scales_.size()) - steps_.cwiseProduct(gradient);
    at.set().penalty().prox(trial_, {1, steps_.data()}, trial_);
    return list_movers(at);
  }

  double list_movers(const ProximalNewton& at) {
    const Blocks& all = at.set().all_blocks();
    candidates_.clear();
    places_.resize(all.count());
    double total = 0;
    for (Index first = 0; first < trial_.size(); first += kStretch) {
      const Index end = std::min(first + kStretch, trial_.size());
      if (end - first == kStretch && trial_.segment<kStretch>(first).cwiseAbs().sum() == 0)
        continue;
      for (Index i = first; i < end; ++i) {
        if (trial_[i] == 0 || at.set().holds(all.block_of(i))) continue;
        const double slope = trial_[i] / steps_[i];
        const double score = slope * slope / (at.curvature() * scales_[i]);
        candidate(all.block_of(i)).score += score;
        total += score;
      }
    }
    return std::sqrt(total);
  }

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
  Vector norms_;
  GradientMemory memory_;
  std::vector<Index> suspects_;
  Vector exact_;
  double curvature_ = 0;
  Vector steps_;

  Vector gradient_;
  Vector trial_;
  std::vector<Candidate> candidates_;
  /// Where a block is among the candidates, if it is.
  std::vector<std::size_t> places_;
};

}  // namespace proxbase::solvers
