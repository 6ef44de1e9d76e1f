#pragma once

#include <map>
#include <memory>
#include <numeric>
#include <vector>

#include "proxbase/core/array/shape.hpp"

namespace proxbase {

/// Disjoint groups of flat indices. Indices may be left out of every group.
class Groups {
 public:
  // NOLINTBEGIN(google-explicit-constructor): callers pass a size or lists
  /// Consecutive groups of one size, as many as fill x.
  template <std::integral Size>
  Groups(Size size) : common_size_(static_cast<Index>(size)) {}

  Groups(const std::vector<std::vector<Index>>& lists) {
    auto listed = std::make_shared<Listed>();
    for (const auto& list : lists) {
      listed->indices.insert(listed->indices.end(), list.begin(), list.end());
      listed->starts.push_back(std::ssize(listed->indices));
    }
    Index next = 0;
    listed->consecutive =
        std::ranges::all_of(listed->indices, [&](Index i) { return i == next++; });
    if (!listed->indices.empty()) listed->last = std::ranges::max(listed->indices);
    const auto like_first = [&](const auto& list) { return list.size() == lists[0].size(); };
    if (!lists.empty() && std::ranges::all_of(lists, like_first))
      common_size_ = std::ssize(lists[0]);
    listed_ = std::move(listed);
  }

  Groups(std::initializer_list<std::vector<Index>> lists) : Groups(std::vector(lists)) {}
  // NOLINTEND(google-explicit-constructor)

  /// A group of the entries with each label, in the order of the labels.
  static Groups labelled(std::span<const Index> labels) {
    std::map<Index, std::vector<Index>> members;
    for (Index i = 0; i < std::ssize(labels); ++i) members[labels[i]].push_back(i);
    std::vector<std::vector<Index>> lists;
    lists.reserve(members.size());
    for (auto& [label, list] : members) lists.push_back(std::move(list));
    Groups groups = lists;
    groups.labels_ = std::ssize(labels);
    return groups;
  }

  /// Refuses what could be the groups of no array.
  void validate(std::string_view who, std::string_view name = "groups") const {
    if (!listed_) {
      if (common_size_ < 1) fail(who, "groups must be a positive size, got ", common_size_);
      return;
    }
    if (listed_->consecutive) return;
    std::vector<Index> sorted = listed_->indices;
    std::ranges::sort(sorted);
    if (sorted.front() < 0) {
      fail<IndexError>(who, name, " holds the index ", sorted.front(), "; indices start at 0");
    }
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
      fail(who, name, " must be disjoint, but the index ", *twice, " occurs twice");
    }
  }

  /// Refuses an array of `n` entries that the groups do not fit.
  void check_size(std::string_view who, Index n, std::string_view name = "groups") const {
    if (!listed_ && n != common_size_ && n % common_size_ != 0) {
      fail(who, "groups of size ", common_size_, " do not divide the ", n, " entries of x");
    }
    if (labels_ > 0 && n != labels_ && n != kAnyLength)
      fail(who, name, " has ", labels_, " labels, but x has ", n,
           " entries; give one for each, in C order");
    if (listed_ && listed_->last >= n) {
      fail<IndexError>(who, name, " holds the index ", listed_->last, ", but x has ", n,
                       " entries");
    }
  }

  /// Whether the groups were given one by one, so that their number does not depend on x.
  [[nodiscard]] bool is_listed() const { return listed_ != nullptr; }
  /// Whether group after group they count 0, 1, 2, ...
  [[nodiscard]] bool is_consecutive() const { return !listed_ || listed_->consecutive; }
  /// The size that all groups have, or 0.
  [[nodiscard]] Index common_size() const { return common_size_; }
  /// The fewest entries that x may have.
  [[nodiscard]] Index least_size() const { return listed_ ? listed_->last + 1 : 0; }

  /// The number of groups of an array of `n` entries.
  [[nodiscard]] Index count(Index n) const {
    return listed_ ? std::ssize(listed_->starts) - 1 : n / common_size_;
  }

  /// The members of all groups stand in one sequence; group k has those from start(k) on.
  [[nodiscard]] Index start(Index k) const {
    return listed_ ? listed_->starts[k] : k * common_size_;
  }
  [[nodiscard]] Index size(Index k) const { return start(k + 1) - start(k); }
  /// The flat index of the j-th member of that sequence.
  [[nodiscard]] Index member(Index j) const { return listed_ ? listed_->indices[j] : j; }

  /// The first group that starts at the j-th member or later.
  [[nodiscard]] Index first_from(Index j) const {
    if (common_size_ > 0) return (j + common_size_ - 1) / common_size_;
    return std::ranges::lower_bound(listed_->starts, j) - listed_->starts.begin();
  }

  /// Whether every one of `n` entries is in a group.
  [[nodiscard]] bool covers(Index n) const { return start(count(n)) == n; }

  /// The flat indices of group k: in place if they are listed, or else written to `buffer`.
  [[nodiscard]] std::span<const Index> indices(Index k, Index* buffer) const {
    const auto length = static_cast<std::size_t>(size(k));
    if (listed_) return {listed_->indices.data() + start(k), length};
    std::iota(buffer, buffer + length, start(k));
    return {buffer, length};
  }

  /// Whether both name the same groups of an array of `n` entries.
  [[nodiscard]] bool same_as(const Groups& other, Index n) const {
    if (listed_ == other.listed_) return common_size_ == other.common_size_;
    if (listed_ && other.listed_) {
      return listed_->starts == other.listed_->starts && listed_->indices == other.listed_->indices;
    }
    return common_size_ == other.common_size_ && is_consecutive() && other.is_consecutive() &&
           count(n) == other.count(n);
  }

 private:
  struct Listed {
    std::vector<Index> starts{0};
    std::vector<Index> indices;
    Index last = -1;
    bool consecutive = false;
  };

  std::shared_ptr<const Listed> listed_;
  Index common_size_ = 0;
  /// The size of x, if the groups came from a label for each entry.
  Index labels_ = 0;
};

}  // namespace proxbase
