#pragma once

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
      : GroupPenalty("GroupNormLinf", {.convex = true, .homogeneous = true, .cost = 40}, groups,
                     weights, false),
        lam_(require("lam", lam, kNonnegative)) {
    const Index distinct = groups.is_listed() ? groups.count(0) : 1;
    for (Index k = 0; k < distinct; ++k) {
      if (!is_short(groups.size(k))) keep_to_one_thread();
    }
  }

  [[nodiscard]] double lam() const { return lam_; }

  template <class T>
  double batch_value(const Batch& batch, const T* in) const {
    double total = 0;
    for (Index j = 0; j < batch.size; ++j)
      total += weigh(level(batch, j), norm_linf<T>(batch.members(in, j)));
    return total;
  }

  template <class T>
  double batch_prox(const Batch& batch, const T* in, Step<T> gamma, T* out,
                    bool /*with_value*/) const {
    BlockBuffer<T> buffer;
    double total = 0;
    for (Index j = 0; j < batch.size; ++j) {
      const View<const T> group = batch.members(in, j);
      T* const scratch = is_short(group.size) ? buffer.data() : workspace_.take<T>(group.size);
      total += level(batch, j) *
               clip_mass(group, gamma[j] * level(batch, j), batch.members(out, j), scratch);
    }
    return total;
  }

  template <class T>
  void batch_kkt_violation(const Batch& batch, const T* in, const View<T>& out) const {
    for (Index j = 0; j < batch.size; ++j)
      out[j] = static_cast<T>(norm_l1<T>(batch.members(in, j)) - level(batch, j));
  }

 private:
  /// Whether a group's search fits on the stack.
  static bool is_short(Index size) { return size <= kBlock / 2; }

  [[nodiscard]] double level(const Batch& batch, Index j) const {
    return lam_ * weight(batch.first + j);
  }

  double lam_;
  Workspace workspace_;
};

}  // namespace proxbase
