#pragma once

#include "proxbase/smooth/coupled_regression.hpp"
#include "proxbase/smooth/regression_loss.hpp"

namespace proxbase {
namespace detail {

/// Σ wᵢ (logsumexp(ηᵢ) − η[i, yᵢ]). Its memo has the chance of each class, and in a last column
/// that of all but the true one, which would cancel if it were taken from 1.
class CrossEntropy final : public CoupledLoss {
 public:
  CrossEntropy(std::string_view who, const Parameter& y, const Parameter& weights)
      : CoupledLoss(profile_of(who, y, weights)), y_(y), weights_(weights) {}

  [[nodiscard]] const Parameter& y() const { return y_; }
  [[nodiscard]] const Parameter& weights() const { return weights_; }

  double evaluate(double* eta, double* memo) const override {
    const auto [n, classes] = std::pair(rows(), width());
    return sum_blocks(
        n, 16.0 * static_cast<double>(classes),
        [&, n = n, classes = classes](Index first, Index count) {
          PackSum<double> total;
          for_each_pack<double>(first, first + count, [&](auto lanes) {
            const auto [label, weight] = observations(lanes);
            const V own = of_class(lanes, eta, label);
            V top = own;
            for (Index c = 0; c < classes; ++c) top = max(top, lanes.load(eta + c * n));
            V others = 0;
            for (Index c = 0; c < classes; ++c) {
              const V odds = exp(lanes.load(eta + c * n) - top);
              lanes.store(memo + c * n, odds);
              others += select(label == c, 0, odds);
            }
            const V own_odds = of_class(lanes, memo, label);
            const V scale = 1 / (others + own_odds);
            for (Index c = 0; c < classes; ++c) {
              const V chance = lanes.load(memo + c * n) * scale;
              lanes.store(memo + c * n, chance);
              lanes.store(eta + c * n,
                          weighted_loss(weight, select(label == c, -others * scale, chance)));
            }
            lanes.store(memo + classes * n, others * scale);
            const V loss = log1p(V(others + (own_odds - 1))) + (top - own) + zero_or_nan(scale);
            total.add(lanes.keep(weighted_loss(weight, loss)));
          });
          return total.total();
        });
  }

  /// The Hessian of a row is diag(p) − p pᵀ. It ignores a shift, and that by the true class's entry
  /// keeps the digits of a row that is classified with confidence.
  void multiply(double* memo, double* v) const override {
    const Index n = rows();
    for_each_pack<double>(n, [&](auto lanes) {
      const auto [label, weight] = observations(lanes);
      const V own = of_class(lanes, v, label);
      V mean = 0;
      for (Index c = 0; c < width(); ++c)
        mean = multiply_add(lanes.load(memo + c * n), lanes.load(v + c * n) - own, mean);
      for (Index c = 0; c < width(); ++c)
        lanes.store(v + c * n,
                    weight * lanes.load(memo + c * n) * (lanes.load(v + c * n) - own - mean));
    });
  }

  /// Each row of the Hessian sums to zero, so twice its diagonal dominates it.
  void majorize(const double* memo, double* diagonal) const override {
    const Index n = rows();
    for_each_pack<double>(n, [&](auto lanes) {
      const auto [label, weight] = observations(lanes);
      for (Index c = 0; c < width(); ++c) {
        const V chance = lanes.load(memo + c * n);
        const V rest = select(label == c, lanes.load(memo + width() * n), 1 - chance);
        lanes.store(diagonal + c * n, 2 * weight * chance * rest);
      }
    });
  }

 private:
  using V = Pack<double>;

  static Profile profile_of(std::string_view who, const Parameter& y, const Parameter& weights) {
    static constexpr Requirement kLabel{
        "a class, numbered from 0 to at most 999,999",
        [](double v) { return v >= 0 && v < 1e6 && v == std::floor(v); }};
    kLabel.check(who, "y", y);
    const Index n = y.shape()[0];
    const Index classes = 1 + (n > 0 ? static_cast<Index>(std::ranges::max(y.values())) : 0);
    return {
        .shape = {n, classes},
        .memo_size = n * (classes + 1),
        .weights = one_for_each(who, "weights", weights.otherwise(1), n, "row of X", kNonnegative),
        .curvature = 0.5,
        .entry_curvature = 0.25,
        .is_shift_invariant = true};
  }

  [[nodiscard]] std::pair<V, V> observations(auto lanes) const {
    return {lanes.load(y_.values().data()), lanes.load(profile().weights.data())};
  }

  /// The entry of each row that `label` names.
  V of_class(auto lanes, const double* matrix, V label) const {
    V picked = 0;
    for (Index c = 0; c < width(); ++c)
      picked = select(label == c, lanes.load(matrix + c * rows()), picked);
    return picked;
  }

  Parameter y_;
  Parameter weights_;
};

}  // namespace detail

/// The loss of multinomial regression, Σ wᵢ (logsumexp(ηᵢ) − η[i, yᵢ]) at η = Xβ.
///
/// The labels y are 0 to K − 1, and β has a column for each class. `intercept` adds a last row. X
/// and the weights are as for GLMLoss.
class MultinomialLoss : public RegressionLoss<MultinomialLoss, CoupledRegression> {
 public:
  MultinomialLoss(const Parameter& y, const LinearOperator& X, const Parameter& weights = {},
                  bool intercept = false)
      : MultinomialLoss(CoupledRegression(kName,
                                          std::make_shared<detail::CrossEntropy>(
                                              kName, checked_responses(kName, "y", y, X), weights),
                                          X, intercept)) {}

  [[nodiscard]] const Parameter& y() const { return model().loss_as<detail::CrossEntropy>().y(); }
  [[nodiscard]] const Parameter& weights() const {
    return model().loss_as<detail::CrossEntropy>().weights();
  }

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "MultinomialLoss";

  explicit MultinomialLoss(CoupledRegression model) : RegressionLoss(kName, std::move(model)) {}
};

}  // namespace proxbase
