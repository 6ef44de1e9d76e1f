#pragma once

#include "proxbase/groups/group_penalty.hpp"

namespace proxbase {

/// The conjugate of the group lasso: each group within the radius lam wₖ, and the other entries
/// zero.
class GroupBalls : public GroupPenalty<GroupBalls> {
 public:
  GroupBalls(double lam, const Groups& groups, const Parameter& weights)
      : GroupPenalty("Conjugate", {.convex = true, .indicator = true, .cost = 3}, groups, weights),
        lam_(lam),
        grouped_(groups.least_size()) {
    for (Index j = 0; groups.is_listed() && j < groups.start(groups.count(0)); ++j)
      grouped_[groups.member(j)] = true;
  }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    *slack_ = slack;
    double value = GroupPenalty::do_value(x, slack);
    for_each_free(x, [&](Index i) { value += indicator_of(abs(x[i]) - slack); });
    return value;
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    GroupPenalty::do_prox(x, gamma, out);
    for_each_free(x, [&](Index i) { out[i] = zero_or_nan(out[i]); });
  }

  template <class T>
  double do_value_and_prox(View<const T> x, Step<T> gamma, View<T> out) const {
    do_prox(x, gamma, out);
    return indicator_at_projection<T>(out);
  }

  template <class T>
  void do_prox_jvp(View<const T> /*x*/, View<const T> /*v*/, Step<T> /*gamma*/,
                   View<T> /*out*/) const {
    lacks("prox_jvp");  // Conjugate takes it from that of the norm
  }

  template <class T>
  double batch_value(const Batch& batch, const T* in) const {
    BlockBuffer<T> buffer;
    const auto outside = [lam = lam_ * (1 + kMembership<T>),
                          slack = *slack_ * std::sqrt(batch.start(batch.size))](auto norm,
                                                                                auto weight) {
      return select(norm > lam * weight + slack, kInfinity, zero_or_nan(norm));
    };
    return sum_of(group_norms(batch, in, buffer), outside, group_weights());
  }

  template <class T>
  double batch_prox(const Batch& batch, const T* in, Step<T> /*gamma*/, T* out,
                    bool /*with_value*/) const {
    BlockBuffer<T> buffer;
    const View<T> factors = group_norms(batch, in, buffer);
    transform(
        factors,
        [lam = lam_](auto norm, auto weight) {
          return select(norm <= lam * weight, 1, lam * weight / norm);
        },
        factors, group_weights());
    scale_groups(batch, in, factors.data, out);
    return 0;
  }

  template <class T>
  void batch_kkt_violation(const Batch& batch, const T* in, const View<T>& out) const {
    BlockBuffer<T> buffer;
    transform(
        out,
        [lam = lam_](auto norm, auto weight) {
          return select(lam * weight == 0, -kInfinity, norm);
        },
        group_norms(batch, in, buffer), group_weights());
  }

  [[nodiscard]] GroupBalls do_restrict(const Entries& kept) const {
    const GroupBalls cut = GroupPenalty::do_restrict(kept);
    return {lam_, cut.groups(), cut.group_weights()};
  }

 private:
  template <class Visit>
  void for_each_free(const Entries& x, const Visit& visit) const {
    if (x.group != Entries::kNoGroup || groups().covers(x.size)) return;
    for (Index flat = 0; flat < x.size; ++flat) {
      if (flat >= std::ssize(grouped_) || !grouped_[flat]) visit(x.layout->position(flat));
    }
  }

  double lam_;
  std::vector<bool> grouped_;
  Cold<double> slack_;
};

}  // namespace proxbase
