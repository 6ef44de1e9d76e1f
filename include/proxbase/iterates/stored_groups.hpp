#pragma once

#include "proxbase/core/array/groups.hpp"
#include "proxbase/core/array/view.hpp"
#include "proxbase/core/array/workspace.hpp"

namespace proxbase {

/// Sorts the stored entries of an iterate into their groups, without a look at the other groups.
class StoredGroups {
 public:
  /// Calls `visit(j, members)` on each group with a stored entry, in the order of the groups, where
  /// j counts the calls. What it writes to the members goes to `out`, unless that is null. Returns
  /// the number of calls.
  template <class T, class Visit>
  Index for_each(const Groups& groups, const View<const T>& x, T* out, const Visit& visit) const {
    const std::span<const Member> sorted = sort(groups, x);
    auto* const indices = indices_.take<Index>(x.size);
    auto* const values = values_.take<T>(x.size);
    Index calls = 0;
    for (auto first = sorted.begin(); first != sorted.end(); ++calls) {
      std::size_t count = 0;
      for (auto member = first; member != sorted.end() && member->first == first->first; ++member) {
        indices[count] = x.indices[member->second];
        values[count++] = x[member->second];
      }
      visit(calls, View<T>(values, Entries::listed(*x.layout, {indices, count})));
      for (std::size_t i = 0; out && i < count; ++i) out[first[i].second] = values[i];
      first += count;
    }
    return calls;
  }

 private:
  /// A group, and the position in the view of one of its entries.
  using Member = std::pair<Index, Index>;

  [[nodiscard]] PROXBASE_NOINLINE std::span<const Member> sort(const Groups& groups,
                                                               const Entries& x) const {
    auto* const members = members_.take<Member>(x.size);
    std::size_t count = 0;
    for (Index e = 0; e < x.size; ++e) {
      if (const Index k = group_of(groups, x.indices[e]); k >= 0) members[count++] = {k, e};
    }
    std::sort(members, members + count);
    return {members, count};
  }

  /// −1 for an index in no group.
  [[nodiscard]] Index group_of(const Groups& groups, Index i) const {
    if (!groups.is_listed()) return i / groups.common_size();
    if (i >= groups.least_size()) return -1;
    if (owners_->empty()) {
      owners_->assign(groups.least_size(), -1);
      for (Index k = 0; k < groups.count(0); ++k) {
        for (const Index member : groups.indices(k, nullptr)) (*owners_)[member] = k;
      }
    }
    return (*owners_)[i];
  }

  Cold<std::vector<Index>> owners_;
  Workspace members_;
  Workspace indices_;
  Workspace values_;
};

}  // namespace proxbase
