#pragma once

#include <vector>

#include "proxbase/algorithms/reductions.hpp"

namespace proxbase {

/// The entries in no group. Where a function leaves them free, its conjugate pins them at zero.
class Ungrouped {
 public:
  explicit Ungrouped(const Groups& groups) : groups_(groups), grouped_(groups.least_size()) {
    for (Index j = 0; groups.is_listed() && j < groups.start(groups.count(0)); ++j)
      grouped_[groups.member(j)] = true;
  }

  /// The indicator of their being zero.
  template <class T>
  [[nodiscard]] double value(const View<const T>& x, double slack) const {
    double value = 0;
    for_each(x, [&](Index i) { value += indicator_of(abs(x[i]) - slack); });
    return value;
  }

  template <class T>
  void set_to_zero(const View<T>& x) const {
    for_each(x, [&](Index i) { x[i] = zero_or_nan(x[i]); });
  }

  /// Calls `visit(i)` on the position of each in a view.
  template <class Visit>
  void for_each(const Entries& x, const Visit& visit) const {
    if (x.group != Entries::kNoGroup ||
        (groups_.covers(x.shape().size()) && groups_.least_size() <= x.shape().size()))
      return;
    for (Index i = 0; i < x.size; ++i) {
      const Index flat = x.flat_index(i);
      if (flat >= std::ssize(grouped_) || !grouped_[flat]) visit(i);
    }
  }

 private:
  Groups groups_;
  std::vector<bool> grouped_;
};

}  // namespace proxbase
