#pragma once

#include "proxbase/solvers/detail/coordinate/newton_system.hpp"

namespace proxbase::solvers {

/// Minimizes the expansion of the loss plus the penalty over a working set.
///
/// Sweeps find the support, and Newton steps on it make up for correlated columns. The Gram matrix
/// and the Cholesky factor are bought from a credit that the iterations earn by their own cost, so
/// they can at most double the time of a problem that does not need them.
class Subproblem {
 public:
  /// How far the first sweep and the last have moved x.
  struct Moves {
    double first = 0;
    double last = kInfinity;
  };

  explicit Subproblem(Index size) : system_(size) {}

  /// Goes on until a sweep moves x by at most `target`, or by `forcing` times what the first did.
  Moves solve(WorkingSet& set, Vector& x, double target, double forcing) {
    Expansion& expansion = set.expansion();
    credit_ += kAllowance;
    Moves moves;
    auto& [first, last] = moves;
    for (int pass = 0, since_newton = 0; pass < kMostPasses; ++pass) {
      const bool is_whole = pass == 0 || last <= target || expansion.has_gram() || pass % 8 == 0;
      const double moved = set.sweep(x, !is_whole);
      if (pass == 0) target = max(target, forcing * (first = moved));
      const double rate = moved / std::exchange(last, moved);
      if (!(moved < kInfinity) || (moved <= target && is_whole)) break;
      if (moved <= target) continue;

      const Index size = set.support(x);
      const double pass_cost = expansion.pass_cost(size);
      if (pass_cost > 1e6) poll_interrupt();
      credit_ += pass_cost;
      if (!expansion.has_gram() && expansion.gram_pays() && spend(expansion.gram_cost()))
        expansion.switch_to_gram();
      if (!set.penalty().f.traits().differentiable_prox) continue;
      // The passes that are still to come, at the present rate. One pass shows no rate yet.
      const double to_come = ++since_newton == 1 ? kSlowPasses / 2
                             : rate < 1          ? std::log(target / moved) / std::log(rate)
                                                 : kInfinity;
      const bool is_slow = to_come > kSlowPasses;
      const double cost = system_.factor_cost(size, unfactored(set, x));
      const bool may_factor = expansion.has_gram() && (is_slow || !set.all_blocks().are_groups()) &&
                              cost <= min(credit_, to_come * pass_cost + kTrifle);
      if (!may_factor && !is_slow) continue;
      support_.find(set, x);
      // With more flat entries than rows the equations are singular, and each step with a factor
      // would free just one. So the sweeps get their chance first.
      const bool is_singular = support_.flat_entries() > expansion.columns().rows();
      const bool factors = may_factor && (!is_singular || pass >= 10 || cost < kTrifle);
      credit_ -= factors ? cost : 0;
      newton_steps(set, x, factors, max(target / 2, factors ? 0 : moved / 30));
      since_newton = 0;
    }
    return moves;
  }

  /// Moves some entries to `values`, if that lowers the objective.
  bool try_point(WorkingSet& set, Vector& x, std::span<const Entry> entries, const Vector& values) {
    const double before = set.penalty().value(x);
    changes_.resize(values.size());
    saved_.resize(values.size());
    for (Index i = 0; i < values.size(); ++i) {
      saved_[i] = std::exchange(x[entries[i].flat], values[i]);
      changes_[i] = values[i] - saved_[i];
    }
    const double change =
        set.expansion().propose(entries, changes_) + (set.penalty().value(x) - before);
    if (change <= 8 * kEpsilon<double> * abs(before)) return set.expansion().accept(), true;
    for (Index i = 0; i < values.size(); ++i) x[entries[i].flat] = saved_[i];
    return false;
  }

 private:
  bool spend(double cost) {
    if (cost > credit_) return false;
    credit_ -= cost;
    return true;
  }

  [[nodiscard]] Index unfactored(const WorkingSet& set, const Vector& x) const {
    return std::ranges::count_if(
        set.entries(), [&](const Entry& e) { return x[e.flat] != 0 && !system_.is_factored(e); });
  }

  /// An active-set method: an entry that a step brings to a kink or a bound stays there, and the
  /// others go on.
  void newton_steps(WorkingSet& set, Vector& x, bool factors, double target) {
    const int most = factors && !set.all_blocks().are_groups() ? kMostRounds : 1;
    for (int round = 0; round < most && support_.size() > 0; ++round) {
      if (factors) system_.update_factor(support_, set.expansion());
      set.expansion().slopes(support_.entries, gradient_);
      gradient_ += Vector::Map(support_.slopes.data(), support_.size());
      const int products =
          system_.solve(support_, set.expansion(), factors, gradient_, target, move_);
      credit_ += products * set.expansion().pass_cost(support_.size());
      const double first_stop = find_stops(set);
      const double length = search(set, x, first_stop);
      if (length < first_stop) return;
      support_.add_product(changes_, support_.slopes.data());
      support_.retain([&](const Support::Piece& piece) { return lengths_[piece.first] > length; });
      support_.read(x);
    }
  }

  /// Finds where each entry stops along the move, and at which length. Returns the least.
  double find_stops(const WorkingSet& set) {
    const Index size = support_.size();
    const Vector& start = support_.start;
    stops_ = start + move_;
    lengths_.setConstant(size, kInfinity);
    for (const auto& piece : support_.pieces) {
      const Index i = piece.first;
      const auto from = start.segment(i, piece.size);
      if (support_.crosses(piece, move_)) {
        stops_.segment(i, piece.size).setZero();
        lengths_.segment(i, piece.size)
            .setConstant(-from.squaredNorm() / from.dot(move_.segment(i, piece.size)));
      }
      if (set.all_blocks().are_groups()) continue;
      // With a vanishing step, the prox is the projection onto the domain.
      const double inside =
          set.all_blocks().prox_entry(support_.entries[i].flat, stops_[i], 1e-200);
      if (inside != stops_[i]) lengths_[i] = ((stops_[i] = inside) - start[i]) / move_[i];
    }
    return lengths_.minCoeff();
  }

  /// Backtracks along the move, with each entry held at its stop. Returns the length taken, or −1.
  double search(WorkingSet& set, Vector& x, double first_stop) {
    double length = 1;
    for (int tries = 0; tries < 8 && length > 0; ++tries) {
      trial_ = (lengths_.array() <= length).select(stops_, support_.start + length * move_);
      if (try_point(set, x, support_.entries, trial_)) return length;
      length = length <= first_stop ? length / 3
               : tries < 2          ? max(length / 3, first_stop)
                                    : first_stop;
    }
    return -1;
  }

  static constexpr int kMostPasses = 60;
  /// A Newton step is worth its while if more passes than this are still to come.
  static constexpr double kSlowPasses = 6;
  static constexpr int kMostRounds = 30;
  /// What is too cheap to think about, at the start, for each subproblem and for one factor.
  static constexpr double kGrant = 3e6;
  static constexpr double kAllowance = 2e4;
  static constexpr double kTrifle = 1e5;

  double credit_ = kGrant;
  Support support_;
  NewtonSystem system_;
  Vector gradient_;
  Vector move_;

  Vector stops_;
  Vector lengths_;
  Vector trial_;
  Vector changes_;
  Vector saved_;
};

}  // namespace proxbase::solvers
