#pragma once

// The scalar losses of GLMLoss. Each is a ScalarLoss.

#include "proxbase/separable/rule.hpp"
#include "proxbase/smooth/any_loss.hpp"

namespace proxbase::losses {

/// `value` where `inside`, 0 elsewhere, and NaN where x is.
template <Real V, class Condition>
V plateau(V x, Condition inside, Like<V> value) {
  return select(inside, value, zero_or_nan(x));
}

/// log(1 + x) for x from 0 to 1, where one halving is all the reduction that is needed.
template <Real V>
V log1p_of_fraction(V x) {
  const auto halved = x > std::numbers::sqrt2 - 1;
  const V ratio = select(halved, x - 1, x) / (x + select(halved, 3, V(2)));
  return log_of_ratio(ratio) + select(halved, V(std::numbers::ln2), 0);
}

/// The squared loss, (η − y)² / 2.
struct Squared : LossMethods<Squared> {
  template <Real V>
  V operator()(V eta, Like<V> y) const {
    return 0.5 * (eta - y) * (eta - y);
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    return eta - y;
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    return 1 + zero_or_nan(eta - y);
  }

  [[nodiscard]] static double curvature() { return 1; }
};

/// The logistic loss, log(1 + exp(η)) − y η, for a label y of 0 or 1, or a proportion.
struct Logistic : LossMethods<Logistic> {
  static constexpr Requirement kLabels{"between 0 and 1 (for labels of ±1, pass (y + 1) / 2)",
                                       [](double y) { return y >= 0 && y <= 1; }};

  // Everything is written in the odds of the less likely label, which neither overflow nor cancel.
  template <Real V>
  V operator()(V eta, Like<V> y) const {
    return log1p_of_fraction(V(exp(-abs(eta)))) + weigh(V(select(eta > 0, 1 - y, y)), abs(eta));
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    const V odds = exp(-abs(eta));
    const V chance = odds / (1 + odds);
    return select(eta > 0, (1 - y) - chance, chance - y);
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    const V odds = exp(-abs(eta));
    const V chance = odds / (1 + odds);
    return chance * (1 - chance) + zero_or_nan(y);
  }

  [[nodiscard]] static double curvature() { return 0.25; }
};

/// The Poisson loss with the log link, exp(η) − y η, for a count y ≥ 0. Its curvature is unbounded.
struct Poisson : LossMethods<Poisson> {
  static constexpr Requirement kLabels = kNonnegative;

  template <Real V>
  V operator()(V eta, Like<V> y) const {
    const V mean = exp(eta);
    return select(mean == kInfinity || y == 0, mean + zero_or_nan(y), mean - y * eta);
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    return exp(eta) - y;
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    return exp(eta) + zero_or_nan(y);
  }

  [[nodiscard]] static double curvature() { return kInfinity; }
};

/// The Gamma loss with the log link, y exp(−η) + η, for y > 0. Its curvature is unbounded.
struct Gamma : LossMethods<Gamma> {
  static constexpr Requirement kLabels = kPositive;

  template <Real V>
  V operator()(V eta, Like<V> y) const {
    const V ratio = deriv2(eta, y);
    return select(ratio == kInfinity, ratio, ratio + eta);
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    return 1 - deriv2(eta, y);
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    return y * exp(-eta);
  }

  [[nodiscard]] static double curvature() { return kInfinity; }
};

/// Tweedie's loss with the log link, y exp((1 − p) η) / (p − 1) + exp((2 − p) η) / (2 − p).
///
/// The power p is strictly between 1 and 2, and y ≥ 0. Its curvature is unbounded.
class Tweedie : public LossMethods<Tweedie> {
 public:
  static constexpr Requirement kLabels = kNonnegative;

  explicit Tweedie(double power) : power_(kPower.check("Tweedie", "power", power)) {}

  [[nodiscard]] double power() const { return power_; }

  template <Real V>
  V operator()(V eta, Like<V> y) const {
    return combination(eta, y, 1 / (power_ - 1), 1 / (2 - power_));
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    return combination(eta, y, -1, 1);
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    return combination(eta, y, power_ - 1, 2 - power_);
  }

  [[nodiscard]] static double curvature() { return kInfinity; }

 private:
  static constexpr Requirement kPower{"strictly between 1 and 2",
                                      [](double p) { return p > 1 && p < 2; }};

  template <Real V>
  V combination(V eta, V y, double falling, double rising) const {
    return falling * weighted_loss(y, exp((1 - power_) * eta)) + rising * exp((2 - power_) * eta);
  }

  double power_;
};

/// Huber's loss of r = η − y: r² / 2 up to |r| = delta, and delta (|r| − delta / 2) beyond.
class Huber : public LossMethods<Huber> {
 public:
  explicit Huber(double delta) : delta_(kPositive.check("Huber", "delta", delta)) {}

  [[nodiscard]] double delta() const { return delta_; }

  template <Real V>
  V operator()(V eta, Like<V> y) const {
    const V slope = deriv(eta, y);
    return slope * (eta - y - 0.5 * slope);
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    return clamp(eta - y, -delta_, delta_);
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    return plateau(eta - y, abs(eta - y) <= delta_, 1);
  }

  [[nodiscard]] static double curvature() { return 1; }

 private:
  double delta_;
};

/// The squared hinge loss, max(0, 1 − y η)², for a label y of ±1.
struct SquaredHinge : LossMethods<SquaredHinge> {
  static constexpr Requirement kLabels{"−1 or 1 (for labels of 0 and 1, pass 2 y − 1)",
                                       [](double y) { return y == 1 || y == -1; }};

  template <Real V>
  V operator()(V eta, Like<V> y) const {
    return shortfall(eta, y) * shortfall(eta, y);
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    return -2 * y * shortfall(eta, y);
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    return plateau(y * eta, y * eta < 1, 2);
  }

  [[nodiscard]] static double curvature() { return 2; }

 private:
  template <Real V>
  static V shortfall(V eta, V y) {
    return max(1 - y * eta, 0);
  }
};

/// The Moreau envelope, at the scale h, of the check loss of u = y − η.
///
/// It is u² / (2h) from u = −h (1 − tau) to u = h tau, and linear beyond. 0 < tau < 1 and h > 0.
class SmoothCheck : public LossMethods<SmoothCheck> {
 public:
  SmoothCheck(double tau, double h)
      : tau_(kFraction.check("SmoothCheck", "tau", tau)),
        h_(kPositive.check("SmoothCheck", "h", h)) {}

  [[nodiscard]] double tau() const { return tau_; }
  [[nodiscard]] double h() const { return h_; }

  template <Real V>
  V operator()(V eta, Like<V> y) const {
    const V slope = deriv(eta, y);
    return slope * (eta - y - h_ / 2 * slope);
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    return clamp(V((eta - y) / h_), -tau_, 1 - tau_);
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    const V u = y - eta;
    return plateau(u, u >= h_ * (tau_ - 1) && u <= h_ * tau_, curvature());
  }

  [[nodiscard]] double curvature() const { return 1 / h_; }

 private:
  double tau_;
  double h_;
};

enum class Kernel : std::uint8_t { Epanechnikov, Uniform };

/// The check loss of u = y − η, convolved with a kernel of bandwidth h.
///
/// It is the check loss for |u| ≥ h, and a polynomial between. 0 < tau < 1 and h > 0; the kernel is
/// "epanechnikov" or "uniform".
class ConvolutionCheck : public LossMethods<ConvolutionCheck> {
 public:
  ConvolutionCheck(double tau, double h, Kernel kernel = Kernel::Epanechnikov)
      : tau_(kFraction.check("ConvolutionCheck", "tau", tau)),
        h_(kPositive.check("ConvolutionCheck", "h", h)),
        kernel_(kernel) {}

  [[nodiscard]] double tau() const { return tau_; }
  [[nodiscard]] double h() const { return h_; }
  [[nodiscard]] Kernel kernel() const { return kernel_; }

  template <Real V>
  V operator()(V eta, Like<V> y) const {
    const V u = y - eta;
    const V d = depth(u);
    const V excess = is_uniform() ? V(d * d * 0.25) : V(d * d * d * (4 - d) * 0.0625);
    return max(V(tau_ * u), (tau_ - 1) * u) + h_ * excess;
  }

  template <Real V>
  V deriv(V eta, Like<V> y) const {
    const V d = depth(y - eta);
    const V tail = is_uniform() ? V(d * 0.5) : V(d * d * (3 - d) * 0.25);
    return select(y > eta, tail - tau_, (1 - tau_) - tail);
  }

  template <Real V>
  V deriv2(V eta, Like<V> y) const {
    const V d = depth(y - eta);
    return is_uniform() ? plateau(d, d > 0, curvature()) : V(curvature() * d * (2 - d));
  }

  [[nodiscard]] double curvature() const { return (is_uniform() ? 0.5 : 0.75) / h_; }

 private:
  [[nodiscard]] bool is_uniform() const { return kernel_ == Kernel::Uniform; }

  /// How far u is inside the kernel's support: 1 at its center and 0 from its ends on.
  template <Real V>
  V depth(V u) const {
    return max(V((h_ - abs(u)) / h_), 0);
  }

  double tau_;
  double h_;
  Kernel kernel_;
};

}  // namespace proxbase::losses
