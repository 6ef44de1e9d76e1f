#pragma once

#include "proxbase/solvers/detail/term.hpp"

namespace proxbase::solvers {

/// The entries of x, cut into the coordinates of a separable or group penalty. Each entry that the
/// penalty leaves free is a block of its own, after those.
class Blocks {
 public:
  static bool takes(const Term& penalty) {
    return !penalty.A && penalty.f.is_proximable() && penalty.takes_many_steps();
  }

  Blocks(Term penalty, Index size) : penalty_(std::move(penalty)), block_of_(size, -1) {
    const Groups groups = penalty_.f.coordinate_groups().value_or(Groups(1));
    penalized_ = groups.count(penalty_.size());
    members_.reserve(size);
    starts_.reserve(size + 1);
    const auto add = [&](Index entry) {
      block_of_[entry] = count();
      members_.push_back(entry);
    };
    for (Index k = 0; k < penalized_; ++k) {
      for (Index m = groups.start(k); m < groups.start(k + 1); ++m) add(groups.member(m));
      starts_.push_back(std::ssize(members_));
    }
    for (Index entry = 0; entry < size; ++entry) {
      if (block_of_[entry] >= 0) continue;
      add(entry);
      starts_.push_back(std::ssize(members_));
    }
  }

  [[nodiscard]] const Term& penalty() const { return penalty_; }
  [[nodiscard]] Index count() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index block_of(Index entry) const { return block_of_[entry]; }
  [[nodiscard]] bool is_free(Index k) const { return k >= penalized_; }
  [[nodiscard]] bool are_groups() const { return penalty_.f.coordinate_groups().has_value(); }

  [[nodiscard]] std::span<const Index> members(Index k) const {
    return std::span(members_).subspan(starts_[k], starts_[k + 1] - starts_[k]);
  }

  /// Whether another penalty has the same blocks, so that it can `replace` this one.
  [[nodiscard]] bool suit(const Term& other) const {
    const auto& own = penalty_.f.coordinate_groups();
    const auto& its = other.f.coordinate_groups();
    return other.size() == penalty_.size() &&
           (own && its ? own->same_as(*its, other.size()) : !own && !its);
  }

  void replace(Term other) { penalty_ = std::move(other); }

  /// For a separable penalty, whose blocks are its entries.
  [[nodiscard]] double prox_entry(Index k, double v, double gamma) const {
    return is_free(k) ? v : penalty_.f.do_prox_entry(v, k, penalty_.layout.shape, gamma);
  }

  /// Replaces the values of a block by their prox.
  void prox(Index k, double* values, double gamma) const {
    if (!are_groups()) {
      *values = prox_entry(k, *values, gamma);
    } else if (!is_free(k)) {
      prox_of<double>(penalty_.f, group(k, values), {gamma}, group(k, values), false);
    }
  }

  template <class T>
  View<T> group(Index k, T* values) const {
    return {values, Entries::listed(penalty_.layout, members(k), k)};
  }

 private:
  Term penalty_;
  Index penalized_ = 0;
  std::vector<Index> members_;
  std::vector<Index> starts_{0};
  std::vector<Index> block_of_;
};

}  // namespace proxbase::solvers
