#pragma once

#include "proxbase/solvers/detail/term.hpp"
#include "proxbase/solvers/options.hpp"

namespace proxbase::solvers {

/// Why a method has ended.
enum class Outcome : std::uint8_t {
  Converged,
  Cap,
  Stopped,
  Unbounded,
  NoMinimizer,
  Infeasible,
  Stalled,
  AtKink
};

inline std::string to_text(Outcome outcome) {
  constexpr std::array kMessages{
      "converged",
      "reached maxiter; raise it or tol, or the problem may be unbounded or infeasible",
      "stopped by the callback",
      "the objective appears to be unbounded below",
      "the objective nears its infimum only as x grows without bound, as it does for separable "
      "classes; add a penalty",
      "reached maxiter with no point in all the sets; the problem may be infeasible",
      "no step lowers the objective; tol may be below the rounding of the terms, or a gradient or "
      "a prox may be wrong",
      "the loss has no gradient at a perfect fit, so this method cannot tell whether x is optimal; "
      "leave out method"};
  return kMessages[static_cast<std::size_t>(outcome)];
}

/// The stopping rule of the coordinate and gradient methods. Their residual is the norm of a
/// subgradient in the metric of the curvature, so half its square is the decrease that one more
/// step promises. That is compared with the objective, so the units of the data do not matter.
class Stationarity {
 public:
  Stationarity() = default;

  /// The arguments are at the start. `size` is that of x and `slope` that of a subgradient, both in
  /// the metric of the curvature.
  Stationarity(double magnitude, double size, double slope)
      : first_root_(std::sqrt(2 * magnitude)), first_size_(size), first_slope_(slope) {}

  /// The residual that counts as `tol`, at a point of that `size` and objective.
  [[nodiscard]] double threshold(double tol, double magnitude, double size) const {
    const double rounding = 32 * kEpsilon<double> * (size + first_root_);
    // As an unbounded objective falls, the first two grow past any residual. The last does not.
    return min(max(tol * std::sqrt(2 * magnitude), rounding), 10 * max(tol, 1e-7) * unit());
  }

  /// Beyond this size, the rounding of x would hide a residual that is above the threshold.
  [[nodiscard]] bool has_diverged(double size) const { return !(size <= 4e9 * unit()); }

 private:
  [[nodiscard]] double unit() const { return first_root_ + first_size_ + first_slope_; }

  double first_root_ = 0;
  double first_size_ = 0;
  double first_slope_ = 0;
};

/// Counts the iterations of a method, and shows them to the user.
class Progress {
 public:
  /// The point and the objective there, which a method works out only if somebody watches.
  using Snapshot = FunctionRef<double(Vector& x)>;

  Progress(const MinimizeOptions& options, Method method, const Shape& shape, double default_tol)
      : options_(options) {
    result_.shape = shape;
    hand_to(method, default_tol);
  }

  /// Lets a method go on from here.
  void hand_to(Method method, double default_tol) {
    result_.method = method;
    tol_ = options_.tol.value_or(default_tol);
    maxiter_ = options_.maxiter.value_or(method == Method::Coordinate ? 2'000 : 100'000);
    patience_ = kAnyLength;
  }

  /// Ends the present method early, so that another can take over.
  void limit_patience(Index iterations) { patience_ = iterations; }

  [[nodiscard]] bool has_lost_patience() const {
    return result_.nit >= patience_ && result_.nit < maxiter_;
  }

  [[nodiscard]] double tol() const { return tol_; }
  [[nodiscard]] Index nit() const { return result_.nit; }

  /// Notes how far from optimal the method is, where `threshold` stands for `tol`. Returns whether
  /// that is near enough.
  bool is_met(double residual, double threshold) {
    result_.residual = residual == 0 ? 0 : residual / threshold * tol_;
    return residual <= threshold;
  }

  [[nodiscard]] bool is_spent() const { return result_.nit >= std::min(maxiter_, patience_); }

  /// Counts an iteration. Returns false if the callback wants no more.
  [[nodiscard]] bool advance(Snapshot snapshot) {
    ++result_.nit;
    poll_interrupt();
    const bool shows = options_.verbose && result_.nit >= next_shown_;
    if (!shows && !options_.callback) return true;
    result_.fun = snapshot(result_.x);
    if (shows) {
      next_shown_ = result_.nit + 1 + result_.nit / 4;
      show("");
    }
    return !options_.callback || !options_.callback(result_);
  }

  /// The result, without its x.
  MinimizeResult& finish(Outcome outcome, double fun) {
    if (outcome == Outcome::Converged && !std::isfinite(fun)) outcome = Outcome::Stalled;
    result_.fun = fun;
    result_.success = outcome == Outcome::Converged;
    result_.message = to_text(outcome);
    if (options_.verbose) show(": " + result_.message);
    return result_;
  }

 private:
  void show(const std::string& ending) const {
    std::array<char, 96> line{};
    std::snprintf(line.data(), line.size(), "%s %6td  fun %.10g  residual %.2e",
                  to_text(result_.method).c_str(), result_.nit, result_.fun, result_.residual);
    options_.print(line.data() + ending);
  }

  const MinimizeOptions& options_;
  double tol_ = 0;
  Index maxiter_ = 0;
  Index patience_ = 0;
  Index next_shown_ = 1;
  MinimizeResult result_;
};

}  // namespace proxbase::solvers
