#pragma once

#include <optional>

#include "proxbase/linalg/partial/ritz_block.hpp"

namespace proxbase::linalg {

/// Which values of a spectrum are wanted: the `rank` largest of those above `threshold`.
struct Cut {
  static constexpr Index kAnyRank = std::numeric_limits<Index>::max();

  double threshold = -kInfinity;
  Index rank = kAnyRank;
};

/// Finds the leading pairs of each of a sequence of matrices, starting from those of the last, by
/// Chebyshev-filtered subspace iteration. A result is accepted when its residuals are below ε^¾ of
/// the largest value and all other values are shown to lie under the cut: by the last such bound
/// plus the distance that the matrix has moved (Weyl), or else by a new LanczosBound.
template <Precision T>
class SubspaceIteration {
 public:
  explicit SubspaceIteration(Spectrum spectrum) : block_(spectrum) {}

  /// Returns false if the full decomposition would be the better way. A matrix that is not finite
  /// is refused, in the name of `who`, before anything changes.
  [[nodiscard]] PROXBASE_NOINLINE bool compute(MatrixView<const T> x, const Cut& cut,
                                               std::string_view who) {
    const Index n = std::min(x.rows, x.cols);
    widest_ = n / 4;
    if (widest_ < kGuards) return false;
    const T scale = normalizer(x, who);
    if (shape_ != std::pair(x.rows, x.cols)) reset(x);
    if (pause_ > 0) --pause_;
    if (pause_ > 0 || was_too_wide_) return false;

    scale_ = scale;
    cut_ = {cut.threshold * scale_, cut.rank};
    rest_.bound += block_.matrix().update(x, scale);
    products_left_ = kProductsPerRow * n;
    if (iterate()) {
      next_pause_ = 1;
      return true;
    }
    // Inputs that fail come in runs, on which most attempts are better left out.
    pause_ = next_pause_;
    next_pause_ = std::min(2 * next_pause_, kLongestPause);
    return false;
  }

  /// Starts the next call from the vectors that the full decomposition of this one kept: for
  /// singular values, those of the shorter side.
  void restart_from(MatrixView<const T> kept) {
    if (widest_ < kGuards) return;
    was_too_wide_ = kept.cols + kFewestGuards > widest_;
    block_.assign(kept.columns(0, was_too_wide_ ? 0 : kept.cols));
    rest_ = {.bottom = rest_.bottom};
  }

  [[nodiscard]] Index rank() const { return block_.width(); }
  [[nodiscard]] T value(Index j) const { return static_cast<T>(block_.values()[j] / scale_); }
  [[nodiscard]] MatrixView<const T> vectors() const { return block_.vectors(); }
  /// The singular vectors of the longer side, which the caller may overwrite.
  [[nodiscard]] MatrixView<T> left_vectors() const { return block_.left_vectors(); }

 private:
  /// Vectors beyond those kept. A warm block has none, until it proves to be missing something.
  static constexpr Index kGuards = 8;
  static constexpr Index kFewestGuards = 3;
  static constexpr int kUnguardedRounds = 2;
  static constexpr int kLongestPause = 16;
  static constexpr double kHighestDegree = 16;
  /// The allowance of products with a column, which takes about as long as a full decomposition.
  static constexpr Index kProductsPerRow = 3;
  static constexpr Index kProductsPerLanczosStep = 2;

  /// What is known of the values after the first `rank`.
  struct Rest {
    Index rank = 0;
    double bound = kInfinity;
    // Estimates, which only steer the filter.
    double top = 0;
    double bottom = 0;
  };

  /// More than `count` values are known to exceed `level`, so the block must come to show them.
  struct Awaited {
    double level = kInfinity;
    Index count = -1;
  };

  void reset(MatrixView<const T> x) {
    shape_ = {};  // until the memory is there
    rest_ = {};
    was_too_wide_ = false;
    pause_ = 0;
    next_pause_ = 1;
    lanczos_.reserve(std::min(x.rows, x.cols));
    block_.reset(x, widest_);
    shape_ = {x.rows, x.cols};
  }

  bool iterate() {
    bool is_guarded = block_.width() > 0 && rest_.bound == kInfinity;
    awaited_ = {};
    for (int round = 0; products_left_ > 0; ++round) {
      block_.rotate();
      products_left_ -= block_.width();
      measure();

      const bool is_settled = residual_ <= target() && count_above(awaited_.level) > awaited_.count;
      if (is_settled) {
        if (is_bounded() || bound_anew()) {
          block_.truncate(kept_);
          return true;
        }
        if (!learn_from_failure()) return false;
      }
      is_guarded |= is_settled || round >= kUnguardedRounds;

      if (is_guarded && kept_ + kFewestGuards > block_.width()) {
        const Index doubled = std::min(2 * kept_, std::min(cut_.rank, widest_) + kGuards);
        const Index width = std::min(std::max(doubled, kept_ + kGuards), widest_);
        if (kept_ + kFewestGuards > width) return false;
        block_.widen(width, random_);
      } else if (!filter()) {
        return false;
      }
    }
    return false;
  }

  [[nodiscard]] Index count_above(double level) const {
    return std::ranges::count_if(block_.values(), [&](T value) { return value > level; });
  }

  void measure() {
    // The matrix is normalized, so its norm is at least this.
    constexpr double kLeastNorm = 1.0 / 16;
    size_ = max<double>(block_.width() > 0 ? block_.values()[0] : 0, kLeastNorm);
    tolerance_ = std::pow(kEpsilon<T>, 0.75) * size_;
    kept_ = std::min(count_above(cut_.threshold + tolerance_), cut_.rank);
    residual_ = kEpsilon<T> * size_;
    for (Index j = 0; j < kept_; ++j) residual_ = max(residual_, block_.residual(j));
  }

  [[nodiscard]] bool is_cut_by_rank() const { return kept_ == cut_.rank; }
  [[nodiscard]] double last_kept() const {
    return kept_ > 0 ? block_.values()[kept_ - 1] : kInfinity;
  }

  /// A cut by rank is discontinuous, and magnifies the residual by the last value over the gap that
  /// follows it. This is the residual that the gap seems to call for, if rounding allows one.
  [[nodiscard]] std::optional<double> target_for_gap() const {
    if (!is_cut_by_rank()) return std::nullopt;
    const double needed = tolerance_ * min(2 * (1 - rest_.top / last_kept()), 1);
    return needed > 2 * kEpsilon<T> * size_ ? std::optional(needed) : std::nullopt;
  }

  [[nodiscard]] double target() const { return target_for_gap().value_or(tolerance_); }

  /// What the values that are not kept must be shown to lie under.
  [[nodiscard]] double ceiling() const {
    const double threshold = cut_.threshold + tolerance_;
    if (!is_cut_by_rank()) return threshold;
    return max(threshold, last_kept() * (1 - residual_ / (4 * tolerance_)));
  }

  /// Whether the old bound suffices. Pairs that are above it for certain are the leading ones.
  [[nodiscard]] bool is_bounded() const {
    if (cut_.rank == 0) return true;
    const double least_kept = last_kept() - std::sqrt(static_cast<double>(kept_)) * residual_;
    return kept_ >= rest_.rank && rest_.bound <= ceiling() && rest_.bound < least_kept;
  }

  bool bound_anew() {
    const auto found =
        lanczos_.run([&](T* y, const T* x) { block_.apply(y, x); }, vectors().columns(0, kept_),
                     block_.of_operator(ceiling()),
                     std::max<Index>(products_left_ / kProductsPerLanczosStep, 1), random_);
    products_left_ -= found.steps * kProductsPerLanczosStep;
    rest_ = {kept_, block_.of_matrix(found.bound), block_.of_matrix(found.highest),
             block_.of_matrix(found.lowest)};
    return rest_.bound < kInfinity;
  }

  /// Either the block misses a value, or the gap at a cut by rank calls for a smaller residual.
  /// Returns whether it is worth going on.
  bool learn_from_failure() {
    const double level = (is_cut_by_rank() ? last_kept() : cut_.threshold) + tolerance_;
    if (rest_.top <= level) return target_for_gap().has_value();
    awaited_ = {level, count_above(level)};
    rest_.top = 0;
    return true;
  }

  /// The operator's values that are not wanted. Its center is the shift, which keeps large negative
  /// eigenvalues from crowding out the wanted ones.
  DampedInterval unwanted() {
    const auto values = block_.values();
    rest_.bottom = min<double>(rest_.bottom, values.back());
    const double low = block_.matrix().is_symmetric() ? rest_.bottom - abs(rest_.bottom) / 16 : 0;
    const Index guard = (kept_ + block_.width()) / 2;
    const double high = block_.of_operator(kept_ < block_.width() ? values[guard] : rest_.top);
    const double radius = max((high - low) / 2, kEpsilon<T> * block_.of_operator(size_));
    return {low + radius, radius};
  }

  bool filter() {
    const DampedInterval damped = unwanted();
    const auto rate = [&](double value) {
      return std::log(damped.gain(block_.of_operator(value)) / damped.radius);
    };
    const auto values = block_.values();
    const bool is_waiting = count_above(awaited_.level) <= awaited_.count;

    // The degree that takes each residual to the target.
    double degree = is_waiting ? kHighestDegree : 1;
    for (Index j = 0; j < kept_; ++j) {
      if (block_.residual(j) > target())
        degree = max(degree, std::log(2 * block_.residual(j) / target()) / rate(values[j]));
    }
    // The first vector must not outgrow the last wanted so far that rounding drowns it. While its
    // value is still unknown, neither is its growth.
    const double lead = rate(values[0]) - rate(is_waiting ? awaited_.level : last_kept());
    if (lead > 0) degree = min(degree, std::floor(-0.75 * std::log(kEpsilon<T>) / lead));
    if (block_.residual(0) > abs(values[0]) / 4) degree = min(degree, 2);

    const auto whole = static_cast<Index>(std::ceil(clamp(degree, 1, kHighestDegree)));
    products_left_ -= (whole - 1) * block_.width();
    return block_.filter(damped, whole);
  }

  // What lasts from one call to the next.

  std::pair<Index, Index> shape_;
  RitzBlock<T> block_;
  LanczosBound<T> lanczos_;
  NormalSource random_;
  Rest rest_;
  bool was_too_wide_ = false;
  /// The number of calls to the next attempt.
  int pause_ = 0;
  int next_pause_ = 1;

  // This call, in the units of the normalized matrix.
  Cut cut_;
  double scale_ = 1;
  Index widest_ = 0;
  Index products_left_ = 0;
  Awaited awaited_;

  // This round.
  Index kept_ = 0;
  double size_ = 0;
  double tolerance_ = 0;
  double residual_ = 0;
};

}  // namespace proxbase::linalg
