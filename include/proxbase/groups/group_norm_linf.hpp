#pragma once

#include "proxbase/groups/group_lanes.hpp"
#include "proxbase/groups/group_penalty.hpp"
#include "proxbase/norms/norm_linf.hpp"

namespace proxbase {

/// The ℓ1/ℓ∞ penalty, lam Σₖ wₖ max |x[Gₖ]|.
///
/// Its prox clips each group to a level of its own. Groups are as in GroupNormL2; the weights
/// default to 1. lam ≥ 0.
class GroupNormLinf : public GroupPenalty<GroupNormLinf> {
 public:
  GroupNormLinf(double lam, const Groups& groups, const Parameter& weights = {})
      : GroupPenalty("GroupNormLinf", {.convex = true, .homogeneous = true, .cost = 10}, lam,
                     groups, weights, false),
        lam_(require("lam", lam, kNonnegative)) {
    const Index distinct = groups.is_listed() ? groups.count(0) : 1;
    for (Index k = 0; k < distinct; ++k) {
      if (!fits_the_stack(groups.size(k))) keep_to_one_thread();
    }
  }

  [[nodiscard]] double lam() const { return lam_; }

  template <class T>
  double batch_value(const Batch& batch, const T* in, double slack) const {
    double total = 0;
    for (Index j = 0; j < batch.size; ++j) {
      const double norm = norm_linf<T>(batch.members(in, j));
      total += norm <= slack ? 0 : weigh(level(batch, j), norm);
    }
    return total;
  }

  template <class T>
  double batch_prox(const Batch& batch, const T* in, Step<T> gamma, T* out,
                    bool /*with_value*/) const {
    BlockBuffer<T> buffer;
    const View<T> bounds(buffer.data(), batch);
    find_bounds(batch, in, gamma, bounds);
    const auto clip = [in](auto lanes, auto bound) {
      return clamp(lanes.load(in) + zero_or_nan(bound), -bound, bound);
    };
    map_groups(batch, out, clip, bounds.data);
    return lam_ * sum_of(
                      bounds, [](auto bound, auto weight) { return weigh(bound, weight); },
                      group_weights());
  }

  [[nodiscard]] auto group_prox_in_lanes() const {
    return [lam = lam_](auto& x, auto step, auto weight) {
      return lam * weigh(clip_mass(x, step * (lam * weight)), weight);
    };
  }

  template <class T>
  void batch_prox_jvp(const Batch& batch, const T* x, const T* v, Step<T> gamma, T* out) const {
    BlockBuffer<T> buffer;
    const View<T> bounds(buffer.data(), batch);
    find_bounds(batch, x, gamma, bounds);
    for (Index j = 0; j < batch.size; ++j) {
      clip_derivative<T>(batch.members(x, j), batch.members(v, j),
                         level(batch, j) > 0 ? bounds[j] : kInfinity, batch.members(out, j));
    }
  }

  template <class T>
  void batch_kkt_violation(const Batch& batch, const T* in, const View<T>& out) const {
    for (Index j = 0; j < batch.size; ++j)
      out[j] = static_cast<T>(norm_l1<T>(batch.members(in, j)) - level(batch, j));
  }

  /// The ℓ1 distance from −g to the subgradients, which share the level among the largest entries.
  template <class T>
  void do_group_descent(View<const T> x, View<const T> g, T* out) const {
    const double top = norm_linf<T>(x);
    if (top == 0) return do_kkt_violation(g, out);
    double shared = 0;
    double rest = zero_or_nan(top);
    for (Index i = 0; i < x.size; ++i)
      (abs(x[i]) == top && (x[i] > 0) != (g[i] > 0) ? shared : rest) += abs(g[i]);
    *out = static_cast<T>(rest + abs(shared - lam_ * weight(x.group)));
  }

 private:
  static bool fits_the_stack(Index size) { return size <= kBlock / 2; }

  /// Writes the magnitude at which each group is clipped.
  template <class T>
  void find_bounds(const Batch& batch, const T* in, Step<T> gamma, const View<T>& bounds) const {
    const auto mass = [&](Index j) { return gamma[j] * level(batch, j); };
    for (Index j = 0; j < batch.size; ++j) bounds[j] = static_cast<T>(mass(j));
    for_each_pack<T>(batch.size, [&](auto lanes) {
      const Bundle<T> groups = GroupLanes<T>(batch, lanes.at, in).bundle();
      lanes.store(bounds.data, levels_of(groups, Magnitude(), lanes.load(bounds.data), 0).value());
    });
    BlockBuffer<T> buffer;
    for (Index j = 0; j < batch.size; ++j) {
      const View<const T> group = batch.members(in, j);
      if (GroupLanes<T>::is_short(group.size) && std::isfinite(bounds[j])) continue;
      T* const scratch =
          fits_the_stack(group.size) ? buffer.data() : workspace_.take<T>(group.size);
      bounds[j] = static_cast<T>(
          LevelSearch<T>::find(group.data, group.size, Magnitude(), mass(j), 0, scratch).value());
    }
  }

  [[nodiscard]] double level(const Batch& batch, Index j) const {
    return lam_ * weight(batch.first + j);
  }

  double lam_;
  Workspace workspace_;
};

}  // namespace proxbase
