#pragma once

#include <span>
#include <utility>
#include <vector>

#include "proxbase/iterates/zeroed.hpp"

namespace proxbase {

/// Some of the coordinates 0, ..., count − 1, in the order of their arrival, with a look-up in
/// O(1). Copies share one table until either changes, so a copy costs nothing.
class ActiveSet {
 public:
  /// With a `side`, the coordinates are the entries of a square matrix, and each arrives together
  /// with its mirror image.
  explicit ActiveSet(Index count, Index side = 0)
      : count_(count), side_(side), table_(empty_table()) {}

  /// 1 for the first coordinate of the list, 2 for the second, and 0 for one that is not in it.
  [[nodiscard]] Index slot(Index k) const { return table_->slots[k]; }
  [[nodiscard]] std::span<const Index> list() const { return table_->list; }
  /// The mirror image of each coordinate of the list.
  [[nodiscard]] std::span<const Index> mirrors() const {
    return side_ > 0 ? table_->mirrors : table_->list;
  }
  [[nodiscard]] Index mirror(Index k) const {
    return side_ > 0 ? k % side_ * side_ + k / side_ : k;
  }

  /// Appends a coordinate that is not in the list; of two mirror images, the larger.
  void add(Index k) {
    if (is_shared()) {
      const auto shared = std::exchange(table_, empty_table());
      for (const Index known : shared->list) append(known);
    }
    append(k);
  }

  void clear() {
    if (is_shared()) table_ = empty_table();
    keep_if([](Index /*position*/) { return false; });
  }

  void assign(std::span<const Index> coordinates) {
    if (std::ranges::equal(coordinates, list())) return;
    clear();
    for (const Index k : coordinates) append(k);
  }

  /// Calls `keep(position)` along the list, and drops the coordinates for which it is false.
  template <class Keep>
  void keep_if(const Keep& keep) {
    const auto old = is_shared() ? std::exchange(table_, empty_table()) : table_;
    const auto before = std::ssize(old->list);
    Index kept = 0;
    for (Index position = 0; position < before; ++position) {
      const Index k = old->list[position];
      keep(position) ? place(k, kept++) : mark(k, 0);
    }
    table_->list.resize(kept);
    table_->mirrors.resize(side_ > 0 ? kept : 0);
  }

 private:
  struct Table {
    Zeroed<Index> slots;
    std::vector<Index> list;
    std::vector<Index> mirrors;
  };

  [[nodiscard]] std::shared_ptr<Table> empty_table() const {
    return std::make_shared<Table>(Table{zeroed<Index>(count_), {}, {}});
  }
  [[nodiscard]] bool is_shared() const { return table_.use_count() > 1; }

  void append(Index k) { place(k, std::ssize(table_->list)); }

  void place(Index k, Index position) {
    const auto put = [&](std::vector<Index>& list, Index value) {
      position < std::ssize(list) ? void(list[position] = value) : list.push_back(value);
    };
    const Index image = mirror(k);
    put(table_->list, std::max(k, image));
    if (side_ > 0) put(table_->mirrors, std::min(k, image));
    mark(k, position + 1);
  }

  void mark(Index k, Index slot) { table_->slots[k] = table_->slots[mirror(k)] = slot; }

  Index count_;
  Index side_;
  std::shared_ptr<Table> table_;
};

}  // namespace proxbase
