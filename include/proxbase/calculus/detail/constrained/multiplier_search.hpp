#pragma once

#include "proxbase/algorithms/root_search.hpp"
#include "proxbase/calculus/detail/constrained/lagrangian.hpp"

namespace proxbase {

/// What a search for a multiplier keeps from call to call.
struct MultiplierMemory {
  struct Last {
    bool exists;
    /// The multiplier ν · unit, which does not depend on the step.
    double multiplier;
    /// How far ν moved in the last call.
    double change;
  };

  Cold<Last> last;
  Workspace values;
  Workspace indices;
};

/// Solves ⟨a, z(ν)⟩ = b for the minimizers z(ν) of a Lagrangian, or finds ν = 0 if that satisfies
/// an inequality.
///
/// A long array is read just once before the result is written. The last multiplier, or else a
/// sample, gives a narrow bracket; most entries are linear in ν across it, so one pass sums those
/// up and sets the others aside for the search.
template <Precision T>
class MultiplierSearch {
 public:
  struct Constraint {
    double b;
    bool is_equality;
    /// The size of the entries of a.
    double scale;
    /// ν · unit is the multiplier.
    double unit;
  };

  MultiplierSearch(const Lagrangian<T>& lagrangian, const Points<T>& points,
                   const Constraint& constraint, const MultiplierMemory& memory)
      : lagrangian_(lagrangian), points_(points), constraint_(constraint), memory_(memory) {
    std::array<double, 9> some{};
    for (Index i = 0; i < 9; ++i)
      some[i] =
          std::isfinite(points.x[points.x.size * i / 9]) ? points.x[points.x.size * i / 9] : 0;
    std::ranges::sort(some);
    typical_ = max(abs(some[2]), abs(some[6]));
    spread_ = some[6] - some[2];
  }

  /// `divisible` is whether the function may be given a part of the array. The bracket is NaN if an
  /// entry is, and holds no root if the set is empty or the inequality is slack.
  [[nodiscard]] Bracket solve(bool divisible) const {
    auto& last = *memory_.last;
    const double start = last.exists ? last.multiplier / constraint_.unit : 0;
    std::optional<Bracket> found;
    if (divisible && points_.x.size >= kSplitFrom) found = by_splitting(start);
    if (!found) found = by_passes(points_, constraint_.b, start, last.exists, 0);
    const double nu = found->root();
    last = {abs(nu) < kFar / 2 && !std::isnan(found->low.value), nu * constraint_.unit,
            last.exists ? abs(nu - start) : kInfinity};
    // Where either end is as good as the point between them, one prox an entry will do.
    const Probe nearer = found->low.value < -found->high.value ? found->low : found->high;
    const auto is_small_beside = [&](double size) {
      return abs(nearer.value) < kMembership<T> * size / 1024;
    };
    // The set's tolerance grows with the result, of which a few entries give a bound.
    const bool will_do = is_small_beside(abs(constraint_.b)) ||
                         (divisible && points_.x.size >= kSplitFrom &&
                          is_small_beside(constraint_.scale * std::sqrt(lagrangian_.squares(
                                                                  points_.part(0, kBlock),
                                                                  nearer.at, constraint_.scale))));
    return will_do ? Bracket{nearer, nearer} : *found;
  }

  /// Whether the search ran to the end of its range and still missed b by more than rounding.
  [[nodiscard]] bool proves_empty(const Bracket& found) const {
    if (abs(found.low.at) < kFar / 2) return false;
    const double size = std::sqrt(static_cast<double>(points_.x.size) *
                                  lagrangian_.squares(points_, found.low.at, constraint_.scale));
    return !(abs(found.low.value) <=
                 64 * kEpsilon<T> * (abs(constraint_.b) + size * constraint_.scale) &&
             size < kInfinity);
  }

 private:
  static constexpr Index kSplitFrom = 16384;
  static constexpr double kFar = std::numeric_limits<T>::max() / 1024;

  [[nodiscard]] RootSearch<T> search(FunctionRef<double(double)> excess, double tolerance) const {
    return {excess, constraint_.is_equality ? -kFar : 0, kFar, kEpsilon<T> * typical_ / 2,
            max(tolerance, kEpsilon<T> * abs(constraint_.b) / 2)};
  }

  /// The first step goes by the exact slope from a good start, and else by the steepest possible.
  [[nodiscard]] Bracket by_passes(const Points<T>& points, double target, double start,
                                  bool is_near, double tolerance) const {
    const auto excess = [&](double nu) { return lagrangian_.product(points, nu) - target; };
    const RootSearch<T> root = search(excess, tolerance);
    const Probe first = root.probe(start);
    if (!(abs(first.value) > root.tolerance)) return {first, first};
    double descent = is_near ? lagrangian_.descent(points, first.at, true) : 0;
    if (!(descent > 0)) descent = lagrangian_.descent(points, first.at, false);
    return root.from(first, min(abs(first.value) / descent, kFar));
  }

  [[nodiscard]] PointList<T> list() const {
    const Index n = points_.x.size;
    T* const values = memory_.values.template take<T>(2 * n + Pack<T>::width);
    return {values, values + n + Pack<T>::width, memory_.indices.template take<Index>(n)};
  }

  /// The root for a sample, and how far the sampling error may put it from the true one.
  [[nodiscard]] std::pair<double, double> estimate(double start) const {
    constexpr Index kRuns = 128;
    const Index n = points_.x.size;
    const Index run = std::clamp<Index>(n / (kRuns * 96), 4, 128);
    PointList<T> sample = list();
    for (Index k = 0; k < kRuns; ++k) {
      // Jittered, so that a periodic array is not met in one phase.
      const Index first = (n / kRuns) * k + (k * k * 37) % (n / kRuns - run);
      for (Index i = first; i < first + run; ++i) sample.push(points_, i);
    }
    const Points<T> points = sample.like(points_);
    const auto size = static_cast<double>(sample.size);
    const double target = constraint_.b * size / static_cast<double>(n);
    const double nu =
        by_passes(points, target, start, false,
                  abs(target) / std::sqrt(size) / 4 + constraint_.scale * spread_ / 16)
            .root();
    const double mean = target / constraint_.scale / size;
    const double deviation =
        std::sqrt(max(lagrangian_.squares(points, nu, constraint_.scale) - size * mean * mean, 0));
    const double moving = lagrangian_.descent(points, nu, true) / constraint_.scale;
    // Few moving entries mean that the root is in a tail, of which a sample says little.
    return {nu, moving < 16 ? spread_ : 3.5 * deviation / moving + spread_ * 1e-3};
  }

  [[nodiscard]] std::optional<Bracket> by_splitting(double center) const {
    const auto& last = *memory_.last;
    double reach = 4 * last.change + spread_ * 1e-3;
    bool sampled = !last.exists || !(reach < spread_ / 8);
    if (sampled) std::tie(center, reach) = estimate(center);
    const double lowest = constraint_.is_equality ? -kFar : 0;

    for (int attempt = 0; attempt < 4 && abs(center) + reach < kFar / 2; ++attempt) {
      const double low = static_cast<T>(max(center - reach, lowest));
      const double high = static_cast<T>(max(center + reach, lowest + reach));
      if (!(low < high)) break;
      PointList<T> nonlinear = list();
      const EndSums sums = lagrangian_.split(
          points_, low, high, min(8 * kEpsilon<T> * typical_, (high - low) / 128), nonlinear);
      const auto excess = [&](double nu) {
        const double straight = sums.low == sums.high
                                    ? sums.low
                                    : std::lerp(sums.low, sums.high, (nu - low) / (high - low));
        return straight - constraint_.b + lagrangian_.product(nonlinear.like(points_), nu);
      };
      const Bracket whole{{low, excess(low)}, {high, excess(high)}};
      if (std::isnan(whole.low.value) || (low == lowest && whole.low.value <= 0))
        return Bracket{whole.low, whole.low};
      if (!std::isfinite(whole.low.value - whole.high.value)) break;
      if (whole.holds_root()) return search(excess, 0).close(whole);
      if (!std::exchange(sampled, true)) {
        std::tie(center, reach) = estimate(center);
        continue;
      }
      const double beyond = whole.low.value > whole.high.value ? abs(whole.root() - center) : 0;
      const double wider = max(2 * reach, min(beyond, 64 * reach));
      center = whole.high.value > 0 ? high + wider : low - wider;
      reach = wider;
    }
    return std::nullopt;
  }

  const Lagrangian<T>& lagrangian_;
  Points<T> points_;
  Constraint constraint_;
  const MultiplierMemory& memory_;
  /// How large the entries are, and how far apart.
  double typical_;
  double spread_;
};

}  // namespace proxbase
