#pragma once

// The one loop over many short vectors, be they the fibers of an array or the groups of a penalty.
// A vector of three entries cannot fill a register, so a formula takes one vector in each lane.

#include "proxbase/core/array/view.hpp"
#include "proxbase/core/parallel/function_ref.hpp"
#include "proxbase/simd/transpose.hpp"

namespace proxbase {

/// The longest vector that is worked on in a lane.
inline constexpr Index kLongestInLanes = kShortVector;

/// The most vectors in one call of `map_fibers`, whose sum is in their own precision.
inline constexpr Index kMostFibers = 512;

/// Vectors of one length, and the place for their results, if any. With the stride 1 they follow
/// one another. Otherwise they are neighbouring columns of an array whose rows are `stride` apart.
template <class T>
struct Fibers {
  const T* x;
  T* out;
  Index count;
  Index length;
  Index stride = 1;

  [[nodiscard]] Index position(Index fiber, Index i) const {
    return (stride == 1 ? fiber * length : fiber) + i * stride;
  }
  [[nodiscard]] Fibers part(Index first, Index size) const {
    return {x + position(first, 0), out ? out + position(first, 0) : out, size, length, stride};
  }
};

/// A short vector in each lane: pack i holds entry i of each. One whose length is known when it is
/// compiled stays in registers.
template <Precision T, Index Length = Eigen::Dynamic>
class Bundle {
  static constexpr bool kIsFixed = Length != Eigen::Dynamic;

 public:
  using V = Pack<T>;

  [[nodiscard]] Index length() const { return kIsFixed ? Length : length_; }
  V& operator[](Index i) { return entries_[i]; }
  V operator[](Index i) const { return entries_[i]; }

  /// Calls `visit(i)` for each entry.
  template <class Visit>
  void for_each(const Visit& visit) const {
    if constexpr (kIsFixed) {
      [&]<Index... I>(std::integer_sequence<Index, I...>) {
        (visit(I), ...);
      }(std::make_integer_sequence<Index, Length>());
    } else {
      for (Index i = 0, end = length_; i < end; ++i) visit(i);
    }
  }

  template <class Op>
  void map(const Op& op) {
    for_each([&](Index i) { entries_[i] = op(entries_[i]); });
  }

  template <class Op>
  [[nodiscard]] V sum(const Op& op) const {
    V total = 0;
    for_each([&](Index i) { total += op(entries_[i]); });
    return total;
  }

  /// Reads the first vectors.
  void load(const Fibers<T>& fibers) {
    length_ = fibers.length;
    if (fibers.stride != 1) {
      for_each([&](Index i) { entries_[i] = V::load(fibers.x + i * fibers.stride); });
    } else if constexpr (kIsFixed) {
      for_each([&](Index i) { entries_[i] = V::load(fibers.x + i * V::width); });
      entries_ = entries_of(entries_);
    } else {
      read_entries(fibers.x, length_, entries_.data());
    }
  }

  void store(const Fibers<T>& fibers) const {
    if (fibers.stride != 1) {
      for_each([&](Index i) { entries_[i].store(fibers.out + i * fibers.stride); });
    } else if constexpr (kIsFixed) {
      const auto packs = vectors_of(entries_);
      for_each([&](Index i) { packs[i].store(fibers.out + i * V::width); });
    } else {
      write_entries(entries_.data(), length_, fibers.out);
    }
  }

 private:
  std::array<V, kIsFixed ? Length : kLongestInLanes> entries_;
  Index length_ = 0;
};

namespace detail {

template <class T>
struct BundlesDone {
  Pack<T> values;
  Index fibers;
};

/// Goes on until less than a bundle is left, or the formula gives up on one.
template <bool Writes, Index Length, class T, class Formula>
PROXBASE_KERNEL BundlesDone<T> run_bundles(const Fibers<T> fibers, Index first,
                                           const Formula formula) {
  constexpr Index width = Pack<T>::width;
  // The end of a formula waits for its roots and quotients. Bundles that are in memory go through
  // each stage a few at a time, so that the processor has the next to work on meanwhile.
  constexpr Index kTogether = Length == Eigen::Dynamic ? 2 : 1;
  Pack<T> total = 0;
  Index done = 0;
  for (std::array<Bundle<T, Length>, kTogether> x; done + width <= fibers.count;) {
    const Index count = std::min(kTogether, (fibers.count - done) / width);
    const auto place = [&](Index k) { return fibers.part(done + k * width, width); };
    for (Index k = 0; k < count; ++k) x[k].load(place(k));
    Index good = 0;
    for (; good < count; ++good) {
      const Pack<T> values = formula(x[good], first + done + good * width);
      if (Writes ? !all(values < kInfinity) : any(is_nan(values))) break;
      total += values;
    }
    for (Index k = 0; Writes && k < good; ++k) x[k].store(place(k));
    done += good * width;
    if (good < count) break;
  }
  return {total, done};
}

template <class T>
PROXBASE_NOINLINE double map_fibers(const Fibers<T>& fibers,
                                    FunctionRef<BundlesDone<T>(const Fibers<T>&, Index)> in_lanes,
                                    FunctionRef<double(Index, T*)> alone) {
  constexpr Index width = Pack<T>::width;
  const Index count = fibers.count;
  std::array<T, width * kLongestInLanes> copies;
  const auto copy_in = [&](Index first, Index size) {
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < fibers.length; ++i)
        copies[j * fibers.length + i] = fibers.x[fibers.position(first + j, i)];
    }
  };
  const auto copy_out = [&](Index fiber, Index copy) {
    for (Index i = 0; fibers.out && i < fibers.length; ++i)
      fibers.out[fibers.position(fiber, i)] = copies[copy * fibers.length + i];
  };

  double total = 0;
  for (Index next = 0; next < count;) {
    if (const Index left = count - next; left >= width) {
      const auto [values, done] = in_lanes(fibers.part(next, left), next);
      total += values.sum();
      next += done;
      if (done > 0) continue;
    } else if (count >= width) {
      // The last few share a bundle with some that are done, whose lanes are then dropped.
      copy_in(count - width, width);
      const auto [values, done] =
          in_lanes({copies.data(), copies.data(), width, fibers.length}, count - width);
      if (done > 0) {
        for (Index j = width - left; j < width; ++j) copy_out(count - width + j, j);
        return total + select(Mask<T>::first_lanes(width - left), 0, values).sum();
      }
    }
    for (const Index end = std::min(next + width, count); next < end; ++next) {
      copy_in(next, 1);
      total += alone(next, copies.data());
      copy_out(next, 0);
    }
  }
  return total;
}

}  // namespace detail

/// Maps short vectors, and adds up a value for each.
///
/// `formula(x, j)` changes a Bundle of the vectors from the j-th on, and returns their values. It
/// need only know ordinary vectors: by a value that is not finite it gives up on a bundle. Those
/// vectors go to `alone(j, entries)`, which works in place.
///
/// Without `Writes` there are only the values, and the formula gives up by NaN alone.
template <class T, bool Writes = true, class Formula>
double map_fibers(const Fibers<T>& fibers, const Formula& formula,
                  FunctionRef<double(Index, T*)> alone) {
  const auto in_lanes = [&](const Fibers<T>& some, Index first) {
    if constexpr (Pack<T>::width > 1) {
      if (some.length == 2) return detail::run_bundles<Writes, 2>(some, first, formula);
      if (some.length == 3) return detail::run_bundles<Writes, 3>(some, first, formula);
      if (some.length == 4) return detail::run_bundles<Writes, 4>(some, first, formula);
    }
    return detail::run_bundles<Writes, Eigen::Dynamic>(some, first, formula);
  };
  return detail::map_fibers<T>(fibers, in_lanes, alone);
}

/// A formula of a Bundle alone, as one for `map_fibers`.
template <class Formula>
auto for_every_fiber(const Formula& formula) {
  return [formula](auto& x, Index /*j*/) { return formula(x); };
}

}  // namespace proxbase
