#pragma once

#include "proxbase/solvers/detail/coordinate/screen.hpp"
#include "proxbase/solvers/detail/coordinate/subproblem.hpp"

namespace proxbase::solvers {

/// Minimizes a LinearModel plus a separable or group penalty, on a working set that grows until no
/// block outside it wants to move. The penalty may change between solves, as along a path.
class CoordinateMethod {
 public:
  static constexpr double kTol = 1e-7;
  /// More iterations than this show groups that are badly scaled for it.
  static constexpr Index kPatience = 150;

  CoordinateMethod(LinearModel model, Term penalty, Vector x0, bool is_path)
      : at_(std::move(model), std::move(penalty), std::move(x0), true),
        subproblem_(at_.x().size()),
        is_path_(is_path) {}

  [[nodiscard]] ProximalNewton& point() { return at_; }

  /// That of the loss after a solve, in all entries but a profiled intercept. Where a block surely
  /// rests, it may be an estimate.
  [[nodiscard]] Vector gradient() {
    at_.expand();
    Vector gradient = at_.set().holds_all() ? Vector(at_.set().size()) : screen_->gradient();
    for (const Entry& e : at_.set().entries()) gradient[e.flat] = at_.set().expansion().slope(e);
    return gradient;
  }

  /// Takes the next penalty of a path, unless its blocks differ or its domain leaves out x. Its
  /// level is `ratio` times the last.
  bool continue_with(const Term& penalty, double ratio) {
    if (!at_.set().all_blocks().suit(penalty) || !(penalty.value(at_.x()) < kInfinity))
      return false;
    at_.replace_penalty(penalty);
    // The solution is nearly linear in the level, for as long as its support stays.
    stride_ = ratio_ != 1 && ratio_ > 0 ? (1 - ratio) * ratio_ / (1 - ratio_) : 0;
    ratio_ = ratio;
    return true;
  }

  /// From zero, far below the level at which few blocks move, the first sweeps would fill x with
  /// entries that later leave one by one. So it comes down by a short path of rough solves.
  template <class Any = AnyFunction>
  void approach() {
    const Term penalty = at_.set().penalty();
    if (at_.model().X().cols() <= at_.model().rows() || !penalty.f.is_convex() ||
        !penalty.f.is_sign_invariant() || !at_.x().isZero(0))
      return;
    choose_first_set();
    if (at_.set().holds_all()) return;

    int stages = 0;
    for (; stages < kMostStages; ++stages) {
      screen_->find(at_, std::pow(kStride, -stages));
      if (std::ssize(screen_->candidates()) <= kFewest) break;
    }
    if (stages < kFewestStages || stages == kMostStages) return;
    const MinimizeOptions rough{.tol = 2e-2, .maxiter = 20};
    for (int stage = stages; stage > 0; --stage) {
      const AnyFunction heavier = scaled_and_shifted<Any>(penalty.f, std::pow(kStride, stage), 0.0);
      continue_with({heavier, penalty.layout}, stage == stages ? 1 : 1 / kStride);
      Progress progress(rough, Method::Coordinate, {}, kTol);
      minimize(progress);
    }
    continue_with(penalty, 1 / kStride);
  }

  Outcome minimize(Progress& progress) {
    double outside = start();
    extrapolate();
    double inside = kInfinity;
    for (int stalls = 0; !progress.is_spent();) {
      const bool is_exact = at_.model().is_quadratic();
      const double forcing = is_partial_ ? 0.3 : is_exact ? 0 : 0.03;
      at_.expand();
      const auto [moved, last_moved] =
          subproblem_.solve(at_.set(), at_.x(), caution_ * threshold(progress), forcing);
      first_slope_ = max(first_slope_, progress.nit() == 0 ? moved + outside : 0);
      const double length = at_.commit(keeps_hessian_ && at_.set().expansion().has_gram());
      const double last = std::exchange(inside, at_.residual());
      keeps_hessian_ = inside < 0.1 * min(last, moved) && at_.set().expansion().gram_cost() > 1e5;
      // Where columns overlap, the later blocks of a sweep undo the earlier, and it understates the
      // residual.
      if (is_exact && inside > threshold(progress) / 100)
        caution_ = clamp(0.8 * last_moved / inside, 0.01, 1.0);
      stalls = length == 0 ? stalls + 1 : 0;

      // While blocks wait outside, those inside need not be solved for better than they.
      const double enough = max(threshold(progress), is_partial_ ? outside : 0);
      const bool checks = inside <= enough && !at_.set().holds_all();
      if (checks) {
        screen_->update(at_);
        outside = screen_->find(at_, 1);
      }
      const double residual =
          std::hypot(inside, at_.set().holds_all() || !(checks || is_partial_) ? 0 : outside);
      const bool is_met =
          progress.is_met(residual, threshold(progress)) && (checks || at_.set().holds_all());
      const bool goes_on = progress.advance([&](Vector& x) { return x = at_.x(), at_.value(); });
      if (at_.has_flattened(first_magnitude_)) return Outcome::NoMinimizer;
      if (rule().has_diverged(at_.norm()) || !std::isfinite(inside)) return Outcome::Unbounded;
      if (is_met) return Outcome::Converged;
      if (!goes_on) return Outcome::Stopped;
      if (stalls > 30) return Outcome::Stalled;
      if (checks) admit();
    }
    return Outcome::Cap;
  }

 private:
  [[nodiscard]] Stationarity rule() const { return {first_magnitude_, first_size_, first_slope_}; }

  [[nodiscard]] double threshold(const Progress& progress) const {
    return rule().threshold(progress.tol(), at_.magnitude(), at_.norm());
  }

  /// Chooses the working set for a new penalty. Returns the residual of the blocks that it adds.
  double start() {
    choose_first_set();
    double outside = 0;
    if (!at_.set().holds_all()) {
      // The strong rule: the gradient of a block seldom grows faster than the level falls.
      outside = screen_->find(at_, ratio_ < 1 ? 1 / max(ratio_, 0.8) : 1);
      admit();
    }
    at_.expand();
    if (!std::exchange(has_started_, true))
      std::tie(first_magnitude_, first_size_) = std::pair(at_.magnitude(), at_.norm());
    return outside;
  }

  void choose_first_set() {
    if (std::exchange(has_set_, true)) return;
    const Blocks& all = at_.set().all_blocks();
    const Index columns = at_.model().X().cols();
    // Some passes over X to choose among a few columns would cost more than their Gram matrix.
    const Index few = at_.model().is_quadratic() ? (is_path_ ? 1000 : 100) : 30;
    if (columns <= few && 2 * columns <= at_.model().rows() && !at_.model().X().is_sparse())
      return take_all();
    std::vector<Index> ids;
    for (Index k = 0; k < all.count(); ++k) {
      const auto members = all.members(k);
      if (members.empty() || std::ranges::any_of(members, [&](Index i) { return at_.x()[i] != 0; }))
        ids.push_back(k);
    }
    add(ids);
    if (!at_.set().holds_all()) screen_.emplace(at_).update(at_);
  }

  /// Adds the best candidates: enough to double the support. Drops idle blocks if they are many.
  void admit() {
    const WorkingSet& set = at_.set();
    const Blocks& all = set.all_blocks();
    const auto candidates = screen_->candidates();
    is_partial_ = false;
    if (candidates.empty()) return;
    const Index support = set.support(at_.x());
    if (set.size() > support * 3 / 2 + kFewest) {
      at_.set_to_change().retain([&](Index id) {
        const auto is_zero = [&](Index i) { return at_.x()[i] == 0; };
        return all.members(id).empty() || !screen_->rests(all.members(id)) ||
               !std::ranges::all_of(all.members(id), is_zero);
      });
    }
    Index room = std::max(support, kFewest * at_.model().width());
    const auto best = candidates.first(std::min<std::size_t>(room, candidates.size()));
    std::ranges::partial_sort(candidates, best.end(), [](const auto& a, const auto& b) {
      return a.score != b.score ? a.score > b.score : a.id < b.id;
    });
    std::vector<Index> ids;
    for (const auto& candidate : best) {
      if (room <= 0 && ids.size() >= 16) break;
      ids.push_back(candidate.id);
      room -= std::ssize(all.members(candidate.id));
    }
    is_partial_ = ids.size() < candidates.size();
    add(ids);
  }

  /// Rather than copy most of a tall X, it takes all of it where it lies.
  void add(std::span<const Index> ids) {
    Index entries = at_.set().size();
    for (const Index id : ids) entries += std::ssize(at_.set().all_blocks().members(id));
    const bool is_most = 4 * entries > at_.x().size();
    is_most&& may_borrow() && at_.model().X().stored() > 1 << 20 ? take_all()
                                                                 : at_.set_to_change().add(ids);
  }

  [[nodiscard]] bool may_borrow() const {
    const LinearModel& model = at_.model();
    return model.is_regression() && !model.is_coupled() && !model.X().is_sparse() &&
           2 * model.X().cols() <= model.rows() && (!model.has_intercept() || at_.is_profiled());
  }

  void take_all() {
    WorkingSet& set = at_.set_to_change();
    if (may_borrow()) set.borrow_all_columns();
    std::vector<Index> ids;
    for (Index k = 0; k < set.all_blocks().count(); ++k) {
      if (!set.holds(k)) ids.push_back(k);
    }
    set.add(ids);
    is_partial_ = false;
  }

  /// Goes on along the line through the last two solutions, but takes no entry through zero.
  void extrapolate() {
    if (!(stride_ > 0 && stride_ < 4)) return void(previous_ = at_.x());
    const auto entries = at_.set().entries();
    guess_.resize(at_.set().size());
    for (Index i = 0; i < guess_.size(); ++i) {
      const double now = at_.x()[entries[i].flat];
      const double ahead = now + stride_ * (now - previous_[entries[i].flat]);
      guess_[i] = now * ahead > 0 || (now != 0 && at_.set().all_blocks().are_groups()) ? ahead : 0;
    }
    previous_ = at_.x();
    if (subproblem_.try_point(at_.set(), at_.x(), entries, guess_) && !at_.model().is_quadratic())
      at_.commit(keeps_hessian_ && at_.set().expansion().has_gram());
  }

  /// A working set grows by at least this many features, if so many want to move.
  static constexpr Index kFewest = 64;
  /// `approach` divides the level by the stride at each stage. Fewer stages than these would not
  /// pay, and more show a penalty that makes nothing sparse.
  static constexpr double kStride = 3;
  static constexpr int kFewestStages = 3;
  static constexpr int kMostStages = 12;

  ProximalNewton at_;
  Subproblem subproblem_;
  std::optional<Screen> screen_;
  bool is_path_;
  bool has_set_ = false;
  bool has_started_ = false;
  /// Whether some blocks that want to move were left outside.
  bool is_partial_ = false;
  bool keeps_hessian_ = false;
  /// The part of the threshold that a sweep must get below.
  double caution_ = 1;
  double first_magnitude_ = 0;
  double first_size_ = 0;
  double first_slope_ = 0;
  /// The level over the last one, and the step to it over the last step.
  double ratio_ = 1;
  double stride_ = 0;
  /// The solution before the last.
  Vector previous_;
  Vector guess_;
};

}  // namespace proxbase::solvers
