#pragma once

#include "proxbase/algorithms/in_lanes.hpp"
#include "proxbase/groups/batches.hpp"

namespace proxbase {

/// Puts groups of any sizes into a Bundle. One that has ended, or is not short, reads as zeros.
template <Precision T>
class GroupLanes {
 public:
  static bool is_short(Index size) { return size <= kLongestInLanes; }

  /// The groups of the batch from `first` on.
  GroupLanes(const Batch& batch, Index first, const T* in) {
    for (Index lane = 0; lane < V::width; ++lane) {
      const Index j = std::min(first + lane, batch.size);
      starts_[lane] = batch.start(j);
      const Index size = j < batch.size ? batch.start(j + 1) - starts_[lane] : 0;
      sizes_[lane] = is_short(size) ? size : 0;
      length_ = std::max(length_, sizes_[lane]);
    }
    for (Index i = 0; i < length_; ++i) V(0).store(&members_[i * V::width]);
    for_each_member([&](Index at, T& member) { member = in[at]; });
  }

  [[nodiscard]] Bundle<T> bundle() {
    Bundle<T> x;
    x.load(columns());
    return x;
  }

  void write(const Bundle<T>& x, T* out) {
    x.store(columns());
    for_each_member([&](Index at, T member) { out[at] = member; });
  }

 private:
  using V = Pack<T>;

  Fibers<T> columns() { return {members_.data(), members_.data(), V::width, length_, V::width}; }

  template <class Visit>
  void for_each_member(const Visit& visit) {
    for (Index lane = 0; lane < V::width; ++lane) {
      for (Index i = 0; i < sizes_[lane]; ++i)
        visit(starts_[lane] + i, members_[i * V::width + lane]);
    }
  }

  alignas(kCacheLine) std::array<T, kLongestInLanes * V::width> members_;
  std::array<Index, V::width> starts_;
  std::array<Index, V::width> sizes_;
  Index length_ = 0;
};

}  // namespace proxbase
