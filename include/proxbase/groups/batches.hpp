#pragma once

#include "proxbase/algorithms/reductions.hpp"
#include "proxbase/simd/scatter.hpp"
#include "proxbase/simd/shuffle.hpp"

namespace proxbase {

/// Neighbouring groups whose members lie side by side in memory. As Entries, it is those groups
/// within a vector of one number per group.
struct Batch : Entries {
  static constexpr Index kMostGroups = 512;

  const Groups* groups;
  /// The size of every group in the batch, or 0.
  Index common_size;

  /// How many members come before the batch, in what the kernel was given.
  Index offset = 0;

  /// Where the members of the batch's j-th group start.
  [[nodiscard]] Index start(Index j) const {
    return common_size > 0 ? j * common_size : groups->start(first + j) - groups->start(first);
  }

  /// At least the norm of a group whose entries are all of this size.
  [[nodiscard]] double norm_of(double entry) const {
    return entry == 0 ? 0 : entry * std::sqrt(common_size > 0 ? common_size : start(size));
  }

  /// Only the last group can be longer than a block, and then it needs a more careful sum.
  [[nodiscard]] bool ends_in_long_group() const { return start(size) > 2 * kBlock; }

  /// The members of groups j to j + count, as a run of no array in particular.
  template <class T>
  [[nodiscard]] View<T> members(T* data, Index j, Index count = 1) const {
    return {data + start(j), Entries{layout, start(j + count) - start(j)}};
  }
};

/// Brings the members of each group together and hands out the groups in batches. Groups that are
/// already consecutive in memory are used in place.
class Batcher {
 public:
  template <class T>
  using Visit = FunctionRef<double(const Batch& batch, const T* in, T* out)>;

  /// Adds up `visit` over x, a whole array or one group. Free entries are copied to `out`, which
  /// may be null, and count only if they are NaN. `cost` 0 keeps to the calling thread.
  template <class T>
  PROXBASE_NOINLINE double run(const Groups& groups, const View<const T>& x, T* out, double cost,
                               Visit<T> visit) const {
    const Index count = groups.count(x.shape().size());
    const Layout per_group{Shape{count}};
    if (x.group != Entries::kNoGroup)
      return visit({{&per_group, 1, x.group}, &groups, x.size}, x.data, out);

    const Index members = groups.start(count);
    if (groups.is_consecutive() && x.layout->order == Order::C) {
      const View<const T> free = x.part(members, x.size - members);
      if (out) assign(View<T>(out + members, free), free);
      const auto in_place = [&](const Batch& batch) {
        const Index start = groups.start(batch.first);
        return visit(batch, x.data + start, out ? out + start : out);
      };
      return in_batches(groups, per_group, cost, in_place) +
             (free.size > 0 ? indicator_at_projection<T>(free) : 0);
    }

    const Index* const positions = positions_in(groups, *x.layout, members);
    const double free = members < x.size ? indicator_at_projection<T>(x) : 0;
    if (out && members < x.size) assign(View<T>(out, x), x);
    // A batch at a time, so that only x and `out` pass through the cache.
    T* const room = members_.take<T>(members);
    return free + in_batches(groups, per_group, cost, [&](const Batch& batch) {
             const Index start = groups.start(batch.first);
             const Index size = batch.start(batch.size);
             alignas(kCacheLine) std::array<T, 2 * kBlock + Pack<T>::width> local;
             T* const together = batch.ends_in_long_group() ? room + start : local.data();
             gather_at(positions + start, size, x.data, together);
             const double value = visit(batch, together, out ? together : nullptr);
             if (out) scatter_at(positions + start, size, together, out);
             return value;
           });
  }

  /// The members of the groups of a second whole array, in the order that `run` visits them.
  template <class T>
  const T* in_order(const Groups& groups, const View<const T>& x) const {
    if (groups.is_consecutive() && x.layout->order == Order::C) return x.data;
    const Index members = groups.start(groups.count(x.size));
    T* const together = others_.take<T>(members);
    gather_at(positions_in(groups, *x.layout, members), members, x.data, together);
    return together;
  }

 private:
  template <class T>
  static void gather_at(const Index* positions, Index count, const T* x, T* together) {
    for (Index j = 0; j < count; ++j) together[j] = x[positions[j]];
  }

  template <class VisitBatch>
  static double in_batches(const Groups& groups, const Layout& per_group, double cost,
                           const VisitBatch& visit) {
    const Index count = per_group.shape[0];
    const Index members = groups.start(count);
    const auto first_from = [&](Index member) {
      return member == 0 ? 0 : member == members ? count : groups.first_from(member);
    };
    // A block takes the groups that start in it.
    return sum_blocks(members, cost, [&](Index offset, Index length) {
      double total = 0;
      const Index end = members == 0 ? count : first_from(offset + length);
      for (Index k = first_from(offset); k < end; k += Batch::kMostGroups) {
        const Batch batch{{&per_group, std::min(Batch::kMostGroups, end - k), k},
                          &groups,
                          groups.common_size(),
                          groups.start(k)};
        total += visit(batch);
      }
      return total;
    });
  }

  /// Where in memory each member is.
  const Index* positions_in(const Groups& groups, const Layout& layout, Index members) const {
    if (layout.order == Order::C) return groups.indices(0, nullptr).data();
    Index* const positions = positions_.take<Index>(members);
    if (std::exchange(*positions_shape_, layout.shape) != layout.shape) {
      for (Index j = 0; j < members; ++j) positions[j] = layout.position(groups.member(j));
    }
    return positions;
  }

  Workspace members_;
  Workspace others_;
  Workspace positions_;
  Cold<Shape> positions_shape_;
};

namespace detail {

/// The sums of a pack of groups of `Size` neighbours, a power of two, among n terms.
template <Index Size, class T, class Term>
Pack<T> sums_of_neighbours(Index first, Index n, const Term& term) {
  constexpr Index width = Pack<T>::width;
  const auto pack = [&](Index i) {
    const Index at = first * Size + i * width;
    if (at + width <= n) return term(FullLanes<T>{at});
    return at < n ? term(PartialLanes<T>{at, n - at}) : Pack<T>(0);
  };
  return lane_sums<T, Size>(pack, 0);
}

/// Calls `use` with a function of (j, body) that calls `body(lanes)` on each pack of group j. Short
/// groups of one size get one without a loop.
template <class T, class Use>
void with_group_walker(const Batch& batch, const Use& use) {
  constexpr Index width = Pack<T>::width;
  const Index size = batch.common_size;
  if (size > 0 && size < width) {
    use([size](Index j, auto body) { body(PartialLanes<T>{j * size, size}); });
  } else if (size > width && size < 2 * width) {
    use([size](Index j, auto body) {
      body(FullLanes<T>{j * size});
      body(PartialLanes<T>{j * size + width, size - width});
    });
  } else {
    use([&batch](Index j, auto body) {
      for_each_pack<T>(batch.start(j), batch.start(j + 1), body);
    });
  }
}

}  // namespace detail

/// Writes `finish` of the sum of `term` over each group, where `term(lanes)` is a pack of the
/// members' terms. `sums` has room for a pack more, and `finish` sees zeros past the last group.
template <class T, class Term, class Finish = std::identity>
PROXBASE_KERNEL void group_sums(const Batch batch, T* __restrict sums, Term term,
                                Finish finish = {}) {
  using V = Pack<T>;
  const auto write = [&](const auto& sums_from) {
    for (Index first = 0; first < batch.size; first += V::width)
      finish(sums_from(first)).store(sums + first);
  };
  const Index n = batch.start(batch.size);
  if (batch.common_size == 2) {
    write([&](Index first) { return detail::sums_of_neighbours<2, T>(first, n, term); });
  } else if (batch.common_size == 4) {
    write([&](Index first) { return detail::sums_of_neighbours<4, T>(first, n, term); });
  } else if (batch.common_size == 3) {
    // The compiler vectorizes the second loop across the groups.
    BlockBuffer<T> buffer;
    T* const terms = buffer.data();
    for_each_pack<T>(n, [&](auto lanes) { term(lanes).store(terms + lanes.at); });
    for (Index j = 0; j < batch.size; ++j)
      sums[j] = terms[3 * j] + terms[3 * j + 1] + terms[3 * j + 2];
    for_each_pack<T>(batch.size,
                     [&](auto lanes) { finish(lanes.load(sums)).store(sums + lanes.at); });
  } else {
    detail::with_group_walker<T>(batch, [&](auto for_each_pack_of) {
      const auto of_group = [&](Index j) {
        V sum = 0;
        if (j < batch.size) for_each_pack_of(j, [&](auto lanes) { sum += term(lanes); });
        return sum;
      };
      write([&](Index first) { return lane_sums<T>(of_group, first); });
    });
  }
}

/// Writes the Euclidean norm of each group.
template <class T>
View<T> group_norms(const Batch& batch, const T* in, BlockBuffer<T>& buffer) {
  const View<T> norms(buffer.data(), batch);
  const bool has_long = batch.ends_in_long_group();
  Batch quick = batch;
  quick.size -= has_long;
  using Limits = std::numeric_limits<T>;
  const T least = std::sqrt(Limits::min() / Limits::epsilon());
  const auto is_safe = [least](auto norm) { return norm > least && norm < kInfinity; };
  Index safe = 0;
  const auto root = [&safe, is_safe](auto squares) {
    const auto norm = sqrt(squares);
    safe += count(is_safe(norm));
    return norm;
  };
  group_sums(quick, norms.data, [in](auto lanes) { return lanes.load(in) * lanes.load(in); }, root);
  if (has_long) norms[quick.size] = static_cast<T>(norm_l2<T>(batch.members(in, quick.size)));
  if (safe == quick.size) return norms;
  // Squares may have left the range. More often a group is zero, which one pass can confirm.
  const auto is_extreme = [least, most = std::sqrt(Limits::max() / (4 * kBlock))](auto v) {
    return select(v == 0 || (abs(v) > least && abs(v) < most), 0, 1);
  };
  if (sum_of(batch.members(in, 0, quick.size), is_extreme) == 0) return norms;
  for (Index j = 0; j < quick.size; ++j) {
    if (!is_safe(norms[j])) norms[j] = static_cast<T>(norm_l2<T>(batch.members(in, j)));
  }
  return norms;
}

/// Writes `op(lanes, number...)` on each pack of members, with the number of their group from each
/// array of `numbers`, which have a pack of padding.
template <class T, class Op, std::same_as<T>... Numbers>
PROXBASE_KERNEL void map_groups(const Batch batch, T* out, Op op, const Numbers*... numbers) {
  if (batch.common_size > 0 && batch.common_size <= Repeater<T>::kMostTimes) {
    const auto write = [&](auto... repeated) {
      for_each_pack<T>(batch.start(batch.size),
                       [&](auto lanes) { lanes.store(out, op(lanes, repeated.next()...)); });
    };
    return write(Repeater<T>(numbers, batch.common_size)...);
  }
  for (Index j = 0; j < batch.size; ++j) {
    const auto write = [&](auto... number) {
      for_each_pack<T>(batch.start(j), batch.start(j + 1),
                       [&](auto lanes) { lanes.store(out, op(lanes, number...)); });
    };
    write(Pack<T>(numbers[j])...);
  }
}

template <class T>
void scale_groups(const Batch& batch, const T* in, const T* factors, T* out) {
  map_groups(
      batch, out, [in](auto lanes, auto factor) { return lanes.load(in) * factor; }, factors);
}

}  // namespace proxbase
