#pragma once

#include <numeric>

#include "proxbase/smooth/coupled_regression.hpp"
#include "proxbase/smooth/regression_loss.hpp"

namespace proxbase {

/// How events at one time share their risk set.
enum class Ties : std::uint8_t { Efron, Breslow };

namespace detail {

/// The sum over events of log(Σ exp(ηⱼ) over the subjects at risk) − η.
///
/// The subjects are taken from the latest time to the earliest, and at one time the events come
/// last. A risk set is then a prefix, or under Efron's rule a mixture of the prefixes with and
/// without the tied events.
class PartialLikelihood final : public CoupledLoss {
 public:
  PartialLikelihood(const Parameter& time, const Parameter& event, Ties ties)
      : PartialLikelihood(time, event, ties, RiskSets(time.values(), event.values(), ties)) {}

  [[nodiscard]] const Parameter& time() const { return time_; }
  [[nodiscard]] const Parameter& event() const { return event_; }
  [[nodiscard]] Ties ties() const { return ties_; }

  double evaluate(double* eta, double* memo) const override {
    const Memo at = parts_of(memo);
    const double unshifted = exponentiate(eta, at);
    add_up_risk_sets(at, at.risks, at.per_event);
    const double logs = sum_blocks(events(), 0, [&](Index first, Index count) {
      PackSum<double> sum;
      for_each_pack<double>(first, first + count, [&](auto lanes) {
        const auto total = lanes.keep(lanes.load(at.per_event), 1);
        lanes.store(at.inverses, 1 / total);
        sum.add(log(total) + zero_or_nan(total));
      });
      return sum.total();
    });
    spread_over_risk_sets(at, at.inverses, [&](Index i, double hazard) {
      at.expected[i] = at.risks[i] * hazard;
      eta[order_[i]] = at.expected[i] - event_.values()[order_[i]];
    });
    return logs + unshifted;
  }

  /// Each event adds the covariance of v under the chances of its risk set.
  void multiply(double* memo, double* v) const override {
    const Memo at = parts_of(memo);
    for (Index i = 0; i < rows(); ++i) at.sums[i + 1] = at.risks[i] * v[order_[i]];
    add_up_risk_sets(at, at.sums + 1, at.per_event);
    for (Index k = 0; k < events(); ++k) at.per_event[k] *= at.inverses[k] * at.inverses[k];
    spread_over_risk_sets(at, at.per_event, [&](Index i, double means) {
      v[order_[i]] = at.expected[i] * v[order_[i]] - at.risks[i] * means;
    });
  }

  void majorize(const double* memo, double* diagonal) const override {
    for (Index i = 0; i < rows(); ++i) diagonal[order_[i]] = memo[i];
  }

 private:
  struct Event {
    /// Its own place, and the lengths of the prefixes without and with the events at its time.
    Index place;
    Index without;
    Index with;
    /// The share of the first in its risk set.
    double share;
  };

  struct RiskSets {
    RiskSets(std::span<const double> time, std::span<const double> event, Ties ties)
        : order(time.size()), counts(time.size()) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](Index i) { return std::tuple(-time[i], event[i], i); });
      double remaining = std::accumulate(event.begin(), event.end(), 0.0);
      for (Index first = 0, end = 0; first < std::ssize(order); first = end) {
        Index tied = 0;
        for (; end < std::ssize(order) && time[order[end]] == time[order[first]]; ++end) {
          counts[order[end]] = remaining;
          tied += event[order[end]] != 0 ? 1 : 0;
        }
        for (Index k = 0; k < tied; ++k) {
          const double share =
              ties == Ties::Efron ? static_cast<double>(k) / static_cast<double>(tied) : 0;
          events.push_back({end - tied + k, end - tied, end, share});
        }
        remaining -= static_cast<double>(tied);
      }
    }

    std::vector<Index> order;
    std::vector<Event> events;
    /// For each subject, the number of risk sets that hold it.
    std::vector<double> counts;
  };

  struct Memo {
    // By place.
    /// The number of events that the model expects of a subject.
    double* expected;
    /// exp(η − shift), where the shift follows the largest η so far.
    double* risks;
    /// The factor by which a change of the shift scales what has come before.
    double* decays;
    /// By the length of a prefix.
    double* sums;
    double* shifts;
    // By event.
    /// Its share, scaled from the shift of the shorter prefix to that of the longer.
    double* shares;
    double* inverses;
    double* per_event;
  };

  PartialLikelihood(const Parameter& time, const Parameter& event, Ties ties, RiskSets sets)
      : CoupledLoss({.shape = time.shape(),
                     .memo_size = 8 * (time.shape().size() + 1),
                     .weights = std::move(sets.counts),
                     .curvature = 0.5,
                     .entry_curvature = 0.5,
                     .is_shift_invariant = true}),
        time_(time),
        event_(event),
        ties_(ties),
        order_(std::move(sets.order)),
        events_(std::move(sets.events)) {}

  [[nodiscard]] Index events() const { return std::ssize(events_); }

  [[nodiscard]] Memo parts_of(double* memo) const {
    const auto part = [&](Index k) { return memo + k * (rows() + 1); };
    return {part(0), part(1), part(2), part(3), part(4), part(5), part(6), part(7)};
  }

  /// Finds the risks, which neither overflow nor vanish from a risk set however far apart the
  /// entries of η are. Returns the sum over events of shift − η.
  double exponentiate(const double* eta, const Memo& at) const {
    constexpr double kHeadroom = 100;
    double shift = at.shifts[0] = rows() > 0 ? eta[order_[0]] : 0;
    for (Index i = 0; i < rows(); ++i) {
      const double next = eta[order_[i]];
      at.decays[i] = next > shift + kHeadroom ? std::exp(std::exchange(shift, next) - next) : 1;
      at.shifts[i + 1] = shift;
      at.risks[i] = next - shift;
    }
    for_each_pack<double>(rows(),
                          [&](auto lanes) { lanes.store(at.risks, exp(lanes.load(at.risks))); });
    double total = 0;
    for (Index k = 0; k < events(); ++k) {
      const Event& e = events_[k];
      const double drop = at.shifts[e.without] - at.shifts[e.with];
      at.shares[k] = drop == 0 ? e.share : e.share * std::exp(drop);
      total += at.shifts[e.with] - eta[order_[e.place]];
    }
    return total;
  }

  /// Sums values by place over the risk set of each event.
  void add_up_risk_sets(const Memo& at, const double* values, double* out) const {
    double sum = at.sums[0] = 0;
    for (Index i = 0; i < rows(); ++i)
      at.sums[i + 1] = sum = multiply_add(sum, at.decays[i], values[i]);
    for (Index k = 0; k < events(); ++k) {
      const Event& e = events_[k];
      out[k] = (1 - e.share) * at.sums[e.with] + at.shares[k] * at.sums[e.without];
    }
  }

  /// The transpose: calls `visit(place, sum)` with the sum of values by event over the risk sets
  /// that hold that place.
  template <class Visit>
  void spread_over_risk_sets(const Memo& at, const double* values, const Visit& visit) const {
    std::fill_n(at.sums, rows() + 1, 0);
    for (Index k = 0; k < events(); ++k) {
      const Event& e = events_[k];
      at.sums[e.with] += (1 - e.share) * values[k];
      at.sums[e.without] += at.shares[k] * values[k];
    }
    double sum = at.sums[rows()];
    for (Index i = rows(); i-- > 0;) {
      visit(i, sum);
      sum = multiply_add(sum, at.decays[i], at.sums[i]);
    }
  }

  Parameter time_;
  Parameter event_;
  Ties ties_;
  /// The subject at each place.
  std::vector<Index> order_;
  std::vector<Event> events_;
};

}  // namespace detail

/// The negative log partial likelihood of Cox's proportional hazards model, at η = Xβ.
///
/// `event` is 1 where the subject's event came at `time`, and 0 where the subject was censored
/// then. `ties` is "efron" or "breslow". X is as for GLMLoss; the model has no use for an
/// intercept.
class CoxLoss : public RegressionLoss<CoxLoss, CoupledRegression> {
 public:
  CoxLoss(const Parameter& time, const Parameter& event, const LinearOperator& X,
          Ties ties = Ties::Efron)
      : CoxLoss(CoupledRegression(kName, likelihood_of(time, event, X, ties), X, false)) {}

  [[nodiscard]] const Parameter& time() const { return likelihood().time(); }
  [[nodiscard]] const Parameter& event() const { return likelihood().event(); }
  [[nodiscard]] Ties ties() const { return likelihood().ties(); }

 private:
  friend RegressionLoss;
  static constexpr std::string_view kName = "CoxLoss";

  explicit CoxLoss(CoupledRegression model) : RegressionLoss(kName, std::move(model)) {}

  static std::shared_ptr<const CoupledLoss> likelihood_of(const Parameter& time,
                                                          const Parameter& event,
                                                          const LinearOperator& X, Ties ties) {
    static constexpr Requirement kFlag{"0 or 1", [](double v) { return v == 0 || v == 1; }};
    checked_responses(kName, "time", time, X);
    kFlag.check(kName, "event", checked_responses(kName, "event", event, X));
    return std::make_shared<detail::PartialLikelihood>(time, event, ties);
  }

  [[nodiscard]] const detail::PartialLikelihood& likelihood() const {
    return model().loss_as<detail::PartialLikelihood>();
  }
};

}  // namespace proxbase
