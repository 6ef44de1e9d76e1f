#pragma once

#include "proxbase/groups/batches.hpp"

namespace proxbase {

/// Short groups side by side, one in each lane, so that a search serves a pack of them at once.
/// Pack i holds the i-th member of each. A group that has ended, or is not short, reads as zeros.
template <Precision T>
class GroupLanes {
 public:
  using V = Pack<T>;
  static constexpr Index kLongest = 32;

  static bool is_short(Index size) { return size <= kLongest; }

  /// The groups of the batch from `first` on.
  GroupLanes(const Batch& batch, Index first, const T* in) {
    for (Index lane = 0; lane < V::width; ++lane) {
      const Index j = std::min(first + lane, batch.size);
      starts_[lane] = batch.start(j);
      const Index size = j < batch.size ? batch.start(j + 1) - starts_[lane] : 0;
      sizes_[lane] = is_short(size) ? size : 0;
      length_ = std::max(length_, sizes_[lane]);
    }
    for (Index i = 0; i < length_; ++i) set(i, 0);
    for_each_member([&](Index at, T& member) { member = in[at]; });
  }

  [[nodiscard]] Index length() const { return length_; }
  V operator[](Index i) const { return V::load(&members_[i * V::width]); }
  void set(Index i, V values) { values.store(&members_[i * V::width]); }

  void write(T* out) {
    for_each_member([&](Index at, T member) { out[at] = member; });
  }

 private:
  template <class Visit>
  void for_each_member(const Visit& visit) {
    for (Index lane = 0; lane < V::width; ++lane) {
      for (Index i = 0; i < sizes_[lane]; ++i)
        visit(starts_[lane] + i, members_[i * V::width + lane]);
    }
  }

  alignas(kCacheLine) std::array<T, kLongest * V::width> members_;
  std::array<Index, V::width> starts_;
  std::array<Index, V::width> sizes_;
  Index length_ = 0;
};

/// For each lane, the level that takes `mass` off the magnitudes, or 0 if they have less; NaN
/// unless they are finite. As in LevelSearch, Newton's method rises to it.
template <class T>
Pack<T> levels_of(const GroupLanes<T>& groups, Pack<T> mass) {
  using V = Pack<T>;
  V top = 0;
  V invalid = 0;
  for (Index i = 0; i < groups.length(); ++i) {
    top = max(top, abs(groups[i]));
    invalid += groups[i] - groups[i];  // NOLINT(misc-redundant-expression): NaN unless finite
  }
  V level = max(top - mass, 0);
  for (V last_count = kInfinity;;) {
    V excess = -mass;
    V count = 0;
    for (Index i = 0; i < groups.length(); ++i) {
      const V above = abs(groups[i]) - level;
      excess += max(above, 0);
      count += select(above > 0, 1, 0);
    }
    // A lane that has dropped no member has arrived, and stays put whatever its neighbours do.
    const auto moving = count < last_count;
    if (!any(moving)) return level + invalid;
    level += select(moving, max(excess, 0) / max(count, 1), 0);
    last_count = count;
  }
}

/// In each lane, zeroes all but the k largest magnitudes, the earlier of equal ones. A NaN spreads
/// over its lane.
template <class T>
void keep_largest_of(GroupLanes<T>& groups, Index k) {
  using V = Pack<T>;
  std::array<V, GroupLanes<T>::kLongest> ranks;
  V invalid = 0;
  for (Index i = 0; i < groups.length(); ++i) {
    const V magnitude = abs(groups[i]);
    V beaten = 0;
    for (Index j = 0; j < i; ++j) {
      const V wins = select(magnitude > abs(groups[j]), 1, 0);
      ranks[j] += wins;
      beaten += wins;
    }
    ranks[i] = static_cast<double>(i) - beaten;
    invalid += zero_or_nan(magnitude);
  }
  for (Index i = 0; i < groups.length(); ++i)
    groups.set(i, select(ranks[i] < static_cast<double>(k), groups[i], 0) + invalid);
}

}  // namespace proxbase
