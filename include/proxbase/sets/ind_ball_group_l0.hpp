#pragma once

#include "proxbase/algorithms/derivatives.hpp"
#include "proxbase/algorithms/selection.hpp"
#include "proxbase/core/function.hpp"
#include "proxbase/groups/group_lanes.hpp"
#include "proxbase/iterates/stored_groups.hpp"

namespace proxbase {

/// The indicator of the arrays with at most s nonzero groups, which is not convex.
///
/// Its prox keeps the s groups of largest Euclidean norm, the earlier of equal ones. With k, each
/// group also has at most k nonzero entries. Groups are as in GroupNormL2; indices in none are
/// free.
class IndBallGroupL0 : public ReadsNonzeros<IndBallGroupL0> {
 public:
  IndBallGroupL0(Index s, const Groups& groups, std::optional<Index> k = {})
      : ReadsNonzeros("IndBallGroupL0", {.proximable = true,
                                         .indicator = true,
                                         .sign_invariant = true,
                                         .homogeneous = true,
                                         .differentiable_prox = true,
                                         .cost = 5}),
        s_(s),
        groups_(groups),
        k_(k) {
    groups.validate(name());
    if (s < 0) fail(name(), "s must not be negative, got ", s);
    if (k && *k < 0) fail(name(), "k must not be negative, got ", *k);
  }

  [[nodiscard]] Index s() const { return s_; }
  [[nodiscard]] const Groups& groups() const { return groups_; }
  [[nodiscard]] std::optional<Index> k() const { return k_; }

  void check(const Layout& x) const { groups_.check_size(name(), x.shape.size()); }

  template <class T>
  double do_value(View<const T> x, double slack) const {
    const auto is_nonzero = [slack](auto v) { return select(abs(v) > slack, 1, zero_or_nan(v)); };
    const auto places_taken = [most = k_ ? static_cast<double>(*k_) : kInfinity](auto nonzeros) {
      return select(nonzeros > most, kInfinity, min(nonzeros, 1));
    };
    double used = 0;
    if (x.indices != nullptr) {
      used = indicator_at_projection<T>(x);
      stored_.for_each<T>(groups_, x, nullptr, [&](Index, const View<T>& group) {
        used += places_taken(sum_of(group, is_nonzero));
      });
    } else {
      used =
          batcher_.run<T>(groups_, x, nullptr, 0, [&](const Batch& batch, const T* in, T* /*out*/) {
            // Counts are exact in single precision only on groups of ordinary length.
            Batch quick = batch;
            quick.size -= batch.ends_in_long_group();
            BlockBuffer<T> counts;
            group_sums(quick, counts.data(),
                       [=](auto lanes) { return is_nonzero(lanes.load(in)); });
            return sum_of(View<T>(counts.data(), quick), places_taken) +
                   places_taken(
                       sum_of(batch.members(in, quick.size, batch.size - quick.size), is_nonzero));
          });
    }
    return indicator_of(used - static_cast<double>(s_));
  }

  template <class T>
  void do_prox(View<const T> x, Step<T> /*gamma*/, View<T> out) const {
    if (x.indices != nullptr) return project_stored(x, out);
    const Layout per_group{Shape{groups_.count(x.size)}};
    const View<T> norms(norms_.take<T>(2 * per_group.shape[0]), per_group);
    batcher_.run<T>(groups_, x, k_ ? out.data : nullptr, k_ ? 0 : traits().cost,
                    [&](const Batch& batch, const T* in, T* to) {
                      if (k_) thin_out(batch, in, to);
                      BlockBuffer<T> buffer;
                      std::ranges::copy(group_norms<T>(batch, k_ ? to : in, buffer),
                                        norms.data + batch.first);
                      return 0.0;
                    });
    const View<T> kept = choose_groups(norms);
    batcher_.run<T>(groups_, k_ ? View<const T>(out) : x, out.data, traits().cost,
                    [&](const Batch& batch, const T* in, T* to) {
                      scale_groups(batch, in, kept.data + batch.first, to);
                      return 0.0;
                    });
  }

  template <class T>
  void do_prox_jvp(View<const T> x, View<const T> v, Step<T> gamma, View<T> out) const {
    // An entry that is zero in a group that stays follows v too, so it stands in as a tiny one.
    transform(out, [](auto at) { return select(at == 0, std::numeric_limits<T>::min(), at); }, x);
    do_prox<T>(out, gamma, out);
    keep_on_support<T>(out, v, out);
  }

 private:
  /// 1 for each group that is kept and 0 for the others, in the memory that follows the norms.
  template <class T>
  View<T> choose_groups(const View<T>& norms) const {
    const View<T> kept(norms.end(), norms);
    std::ranges::fill(kept, 1);
    keep_largest<T>(kept, norms.data, Magnitude(), s_, kept, workspace_);
    return kept;
  }

  template <class T>
  void project_stored(const View<const T>& x, const View<T>& out) const {
    T* const norms = norms_.take<T>(2 * x.size);
    assign(out, x);
    const Index count =
        stored_.for_each<T>(groups_, out, out.data, [&](Index j, const View<T>& group) {
          if (k_) keep_largest<T>(group, group.data, Magnitude(), *k_, group, workspace_);
          norms[j] = static_cast<T>(norm_l2<T>(group));
        });
    const Layout per_group{Shape{count}};
    const View<T> kept = choose_groups<T>({norms, per_group});
    stored_.for_each<T>(groups_, out, out.data,
                        [&](Index j, const View<T>& group) { scale<T>(group, kept[j], group); });
  }

  /// Keeps the k largest entries of each group.
  template <class T>
  void thin_out(const Batch& batch, const T* in, T* out) const {
    // Lanes break ties by place in the group, which must then be the order of the indices.
    const bool in_order = groups_.is_consecutive();
    for (Index first = 0; in_order && first < batch.size; first += Pack<T>::width) {
      GroupLanes<T> lanes(batch, first, in);
      Bundle<T> groups = lanes.bundle();
      keep_largest_of(groups, *k_);
      lanes.write(groups, out);
    }
    for (Index j = 0; j < batch.size; ++j) {
      View<const T> group = batch.members(in, j);
      if (in_order && GroupLanes<T>::is_short(group.size)) continue;
      if (!in_order) group.indices = groups_.indices(batch.first + j, nullptr).data();
      keep_largest(group, group.data, Magnitude(), *k_, batch.members(out, j), workspace_);
    }
  }

  Index s_;
  Groups groups_;
  std::optional<Index> k_;
  Batcher batcher_;
  StoredGroups stored_;
  Workspace norms_;
  Workspace workspace_;
};

}  // namespace proxbase
