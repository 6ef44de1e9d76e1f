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
/// plus the distance that the matrix has moved (Weyl), or else by Lanczos steps.
template <Precision T>
class SubspaceIteration {
 public:
  explicit SubspaceIteration(Spectrum spectrum) : block_(spectrum) {}

  /// Returns false if the caller should use the full decomposition instead. If the matrix is not
  /// finite it throws, naming `who`, before anything changes.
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
    // Failures come in runs, so the attempts back off exponentially.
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
  /// Guard vectors are those beyond the wanted ones. A warm start has none until it misses a value.
  static constexpr Index kGuards = 8;
  static constexpr Index kFewestGuards = 3;
  static constexpr int kUnguardedRounds = 2;
  static constexpr int kLongestPause = 16;
  static constexpr double kHighestDegree = 16;
  /// The budget of matrix-vector products per row, which costs about one full decomposition.
  static constexpr Index kProductsPerRow = 3;
  static constexpr Index kProductsPerLanczosStep = 2;

  /// What is known of the values after the first `rank`.
  struct Rest {
    Index rank = 0;
    double bound = kInfinity;
    // These are estimates of the extreme values, which only steer the filter.
    double top = 0;
    double bottom = 0;
  };

  /// More than `count` values are known to exceed `level`, so the block must come to show them.
  struct Missing {
    double level = kInfinity;
    Index count = -1;
  };

  void reset(MatrixView<const T> x) {
    shape_ = {};  // stays empty if an allocation below throws
    rest_ = {};
    was_too_wide_ = false;
    pause_ = 0;
    next_pause_ = 1;
    lanczos_.reserve(std::min(x.rows, x.cols), std::min(x.rows, x.cols));
    block_.reset(x, widest_);
    shape_ = {x.rows, x.cols};
  }

  bool iterate() {
    bool is_guarded = block_.width() > 0 && rest_.bound == kInfinity;
    missing_ = {};
    for (int round = 0; products_left_ > 0; ++round) {
      block_.rayleigh_ritz();
      products_left_ -= block_.width();
      measure();

      const bool has_converged =
          residual_ <= target() && count_above(missing_.level) > missing_.count;
      if (has_converged) {
        if (is_bounded() || bound_by_lanczos()) {
          block_.truncate(kept_);
          return true;
        }
        if (!learn_from_failure()) return false;
      }
      is_guarded |= has_converged || round >= kUnguardedRounds;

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

  /// The level below which the values that are not kept must be shown to lie.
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

  /// Tries to show that the values that are not kept lie below the ceiling.
  bool bound_by_lanczos() {
    const double bound = lanczos_.bound_below(
        block_.of_operator(ceiling()), [&](const T* x, T* y) { block_.apply(y, x); },
        vectors().columns(0, kept_), std::max<Index>(products_left_ / kProductsPerLanczosStep, 1),
        random_);
    products_left_ -= lanczos_.steps() * kProductsPerLanczosStep;
    rest_ = {kept_, block_.of_matrix(bound), block_.of_matrix(lanczos_.largest_ritz_value(1)),
             block_.of_matrix(-lanczos_.largest_ritz_value(-1))};
    return rest_.bound < kInfinity;
  }

  /// Either the block misses a value, or the gap at a cut by rank calls for a smaller residual.
  /// Returns whether it is worth going on.
  bool learn_from_failure() {
    const double level = (is_cut_by_rank() ? last_kept() : cut_.threshold) + tolerance_;
    if (rest_.top <= level) return target_for_gap().has_value();
    missing_ = {level, count_above(level)};
    rest_.top = 0;
    return true;
  }

  /// The interval of the operator's unwanted eigenvalues. The filter shifts by its center, which
  /// keeps large negative eigenvalues from dominating the wanted ones.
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
    const bool is_missing = count_above(missing_.level) <= missing_.count;

    // The degree that takes each residual to the target.
    double degree = is_missing ? kHighestDegree : 1;
    for (Index j = 0; j < kept_; ++j) {
      if (block_.residual(j) > target())
        degree = max(degree, std::log(2 * block_.residual(j) / target()) / rate(values[j]));
    }
    // The first vector must not outgrow the last wanted so far that rounding drowns it. While its
    // value is still unknown, neither is its growth.
    const double lead = rate(values[0]) - rate(is_missing ? missing_.level : last_kept());
    if (lead > 0) degree = min(degree, std::floor(-0.75 * std::log(kEpsilon<T>) / lead));
    if (block_.residual(0) > abs(values[0]) / 4) degree = min(degree, 2);

    const auto whole = static_cast<Index>(std::ceil(clamp(degree, 1, kHighestDegree)));
    products_left_ -= (whole - 1) * block_.width();
    return block_.filter(damped, whole);
  }

  // The state that lasts from one call to the next.
  std::pair<Index, Index> shape_;
  RitzBlock<T> block_;
  Lanczos<T> lanczos_;
  NormalSource random_;
  Rest rest_;
  bool was_too_wide_ = false;
  /// The number of calls to the next attempt.
  int pause_ = 0;
  int next_pause_ = 1;

  // The state of this call, in the units of the normalized matrix.
  Cut cut_;
  double scale_ = 1;
  Index widest_ = 0;
  Index products_left_ = 0;
  Missing missing_;

  // The state of this iteration.
  Index kept_ = 0;
  double size_ = 0;
  double tolerance_ = 0;
  double residual_ = 0;
};

}  // namespace proxbase::linalg
