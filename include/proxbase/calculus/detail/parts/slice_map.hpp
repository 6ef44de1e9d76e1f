#pragma once

#include <ranges>

#include "proxbase/core/kernels.hpp"

namespace proxbase {

/// Which of some disjoint slices holds each flat index, and where. It hands a kernel call on any
/// entries of x to the slices that they belong to.
class SliceMap {
 public:
  static constexpr Index kFree = -1;

  struct Slot {
    Index slice = kFree;
    Index place = 0;
  };

  /// Runs a call on the entries of one slice, as those of a vector, or on free ones.
  template <class T>
  using Visit = FunctionRef<double(Index slice, const KernelCall<T>&)>;

  explicit SliceMap(const Groups& slices) : slices_(slices) {
    for (Index k = 0; k < slices.count(0); ++k) {
      const auto indices = slices.indices(k, nullptr);
      const Index first = indices.empty() ? 0 : indices[0];
      const bool is_run =
          std::ranges::equal(indices, std::views::iota(first, first + std::ssize(indices)));
      run_starts_.push_back(is_run ? std::optional(first) : std::nullopt);
      are_runs_ &= is_run;
    }
  }

  [[nodiscard]] const Groups& slices() const { return slices_; }
  /// The first index of a slice, if the others follow it one by one.
  [[nodiscard]] std::optional<Index> run_start(Index k) const { return run_starts_[k]; }

  [[nodiscard]] Slot slot(Index flat) const { return slot_in(slots(), flat); }

  /// Adds up what `visit` returns. It may be called on several threads at once, for a block each.
  template <class T>
  double distribute(const KernelCall<T>& call, Visit<T> visit) const {
    const bool is_run = !call.x.indices && call.x.layout->order == Order::C;
    return is_run && are_runs_ ? in_place(call, visit) : through_copies(call, visit);
  }

 private:
  /// Entries are sorted by their slice modulo this, which is as good as by slice if those are few.
  static constexpr Index kBuckets = 64;

  static Slot slot_in(std::span<const Slot> table, Index flat) {
    return flat < std::ssize(table) ? table[flat] : Slot();
  }

  /// Only the oracles of coordinates need this table, so it waits for the first of them.
  [[nodiscard]] std::span<const Slot> slots() const {
    return slots_.get([&] {
      std::vector<Slot> table(slices_.least_size());
      for (Index k = 0; k < slices_.count(0); ++k) {
        for (Index place = 0; const Index flat : slices_.indices(k, nullptr))
          table[flat] = {k, place++};
      }
      return table;
    });
  }

  /// Runs the part of a call from `offset` on, where it stands for some entries of slice k.
  template <class T>
  double visit_part(KernelCall<T> call, Index offset, Index k, Entries entries,
                    Visit<T> visit) const {
    const Layout vector{{k == kFree ? kAnyLength : slices_.size(k)}};
    entries.layout = &vector;
    call.x = {call.x.data + offset, entries};
    call.out = {call.out.data ? call.out.data + offset : nullptr, entries};
    call.gamma = call.gamma.part(offset);
    if (call.v) call.v += offset;
    return visit(k, call);
  }

  template <class T>
  double in_place(const KernelCall<T>& call, Visit<T> visit) const {
    const std::span<const Slot> table = slots();
    double total = 0;
    for (Index done = 0, count = 0; done < call.x.size; done += count) {
      const Index flat = call.x.first + done;
      const auto [k, place] = slot_in(table, flat);
      const Index left = call.x.size - done;
      count = k != kFree                 ? std::min(left, slices_.size(k) - place)
              : flat < std::ssize(table) ? 1
                                         : left;
      while (k == kFree && count < left && slot_in(table, flat + count).slice == kFree) ++count;
      total += visit_part(call, done, k, {nullptr, count, place}, visit);
    }
    return total;
  }

  template <class T>
  PROXBASE_NOINLINE double through_copies(const KernelCall<T>& call, Visit<T> visit) const {
    const Index n = call.x.size;
    const std::array<Temporary<Index>, 3> indices{
        {{spaces_[0], n}, {spaces_[1], n}, {spaces_[2], n}}};
    const auto [order, owners, places] =
        std::tuple(indices[0].data(), indices[1].data(), indices[2].data());
    sort_by_slice(call.x, order, owners, places);

    const std::array<Temporary<T>, 4> values{
        {{spaces_[3], n}, {spaces_[4], n}, {spaces_[5], n}, {spaces_[6], n}}};
    const auto sorted = [&, order = order](const T* array, const Temporary<T>& to) -> const T* {
      if (!array) return nullptr;
      for (Index j = 0; j < n; ++j) to.data()[j] = array[order[j]];
      return to.data();
    };
    KernelCall<T> copy = call;
    copy.x.data = sorted(call.x.data, values[0]);
    copy.gamma.entries = sorted(call.gamma.entries, values[1]);
    copy.v = sorted(call.v, values[2]);
    if (call.out.data) copy.out.data = values[3].data();

    double total = 0;
    for (Index first = 0, end = 0; first < n; first = end) {
      while (end < n && owners[end] == owners[first]) ++end;
      total +=
          visit_part(copy, first, owners[first], {nullptr, end - first, 0, places + first}, visit);
    }
    for (Index j = 0; call.out.data && j < n; ++j) call.out[order[j]] = copy.out[j];
    return total;
  }

  /// A counting sort. Writes for each rank its position in x, its slice and its place in that.
  void sort_by_slice(const Entries& x, Index* order, Index* owners, Index* places) const {
    const std::span<const Slot> table = slots();
    const auto bucket = [](const Slot& slot) { return (slot.slice + 1) % kBuckets; };
    std::array<Index, kBuckets> starts{};
    for (Index i = 0; i < x.size; ++i) ++starts[bucket(slot_in(table, x.flat_index(i)))];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    for (Index i = 0; i < x.size; ++i) {
      const Slot slot = slot_in(table, x.flat_index(i));
      const Index rank = starts[bucket(slot)]++;
      order[rank] = i;
      owners[rank] = slot.slice;
      places[rank] = slot.place;
    }
  }

  Groups slices_;
  std::vector<std::optional<Index>> run_starts_;
  bool are_runs_ = true;
  MadeOnce<std::vector<Slot>> slots_;
  std::array<Workspace, 7> spaces_;
};

}  // namespace proxbase
