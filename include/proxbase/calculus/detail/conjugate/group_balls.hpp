#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/calculus/detail/conjugate/ungrouped.hpp"
#include "proxbase/groups/group_penalty.hpp"

namespace proxbase {

/// The conjugate of the group lasso: each group within the radius lam wₖ, and the other entries
/// zero.
class GroupBalls : public GroupPenalty<GroupBalls> {
 public:
  GroupBalls(double lam, const Groups& groups, const Parameter& weights)
      : GroupPenalty("Conjugate", {.convex = true, .indicator = true, .cost = 3}, lam, groups,
                     weights),
        lam_(lam),
        free_(groups) {}

  template <class T>
  double do_value(View<const T> x, double slack) const {
    return GroupPenalty::do_value(x, slack) + free_.value(x, slack);
  }

  template <class T>
  double prox_kernel(const Input<T>& x, Step<T> gamma, const View<T>& out, bool with_value) const {
    GroupPenalty::prox_kernel<T>(x, gamma, out, false);
    free_.set_to_zero(out);
    return with_value ? indicator_at_projection<T>(out) : 0;
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    GroupPenalty::do_prox_jvp(x, v, gamma, out);
    free_.set_to_zero(out);
  }

  template <class T>
  double batch_value(const Batch& batch, const T* in, double slack) const {
    BlockBuffer<T> buffer;
    const auto outside = [lam = lam_ * (1 + kMembership<T>), slack = batch.norm_of(slack)](
                             auto norm, auto weight) {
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

  [[nodiscard]] auto group_prox_in_lanes() const {
    return [lam = lam_](auto& x, auto /*step*/, auto weight) {
      return limit_lengths(x, lam * weight);
    };
  }

  template <class T>
  void batch_prox_jvp(const Batch& batch, const T* x, const T* v, Step<T> /*gamma*/, T* out) const {
    for (Index j = 0; j < batch.size; ++j) {
      ball_derivative<T>(batch.members(x, j), batch.members(v, j), lam_ * weight(batch.first + j),
                         batch.members(out, j));
    }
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

  /// On the sphere, the part of −g that points outward does not count.
  template <class T>
  void do_group_descent(View<const T> x, View<const T> g, T* out) const {
    const double norm = norm_l2<T>(x);
    if (norm == 0) return do_kkt_violation(g, out);
    const double excess = norm / (lam_ * weight(x.group)) - 1;
    const auto unit = x.map().template cast<double>() / norm;
    const auto slopes = g.map().template cast<double>();
    const double outward = excess < -kMembership<T> ? 0 : min(slopes.dot(unit), 0.0);
    *out = static_cast<T>(excess > kMembership<T> ? kInfinity : (slopes - outward * unit).norm());
  }

  [[nodiscard]] GroupBalls do_restrict(const Entries& kept) const {
    const GroupBalls cut = GroupPenalty::do_restrict(kept);
    return {lam_, cut.groups(), cut.group_weights()};
  }

 private:
  double lam_;
  Ungrouped free_;
};

}  // namespace proxbase
