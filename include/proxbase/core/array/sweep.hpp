#pragma once

// The one entrywise loop. A formula over packs is applied to any mix of views, parameters, steps
// and numbers, a block at a time, on several threads when the array is large.

#include <tuple>

#include "proxbase/core/array/parameter.hpp"
#include "proxbase/core/parallel/blocks.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase {

/// Values that depend on which entry they meet, such as a Parameter.
template <class F>
concept Field = requires(const F& field, const Entries& entries, float* buffer) {
  { field.is_uniform() } -> std::same_as<bool>;
  { field.scalar() } -> std::same_as<double>;
  { field.template in_place<float>(entries) } -> std::same_as<const float*>;
  { field.read(entries, buffer) } -> std::same_as<const float*>;
};

/// A field of small whole numbers, which it hands out as bytes with kBytePadding after them.
template <class F>
concept ByteField = requires(const F& field, const Entries& entries, std::uint8_t* buffer) {
  { field.read_bytes(entries, buffer) } -> std::same_as<const std::uint8_t*>;
};

/// A point, and the value of a function there.
template <class V>
struct Evaluated {
  V value;
  V point;
};

namespace detail {

template <class T>
struct ConstantReader {
  T value;
  Pack<T> operator()(auto /*lanes*/) const { return value; }
};

template <class T>
struct ArrayReader {
  const T* data;
  Pack<T> operator()(auto lanes) const { return lanes.load(data); }
};

template <class T>
struct ByteReader {
  const std::uint8_t* data;
  Pack<T> operator()(auto lanes) const { return load_bytes<T>(data + lanes.at); }
};

/// An array, or with `moves` zero one pack read again and again: one loop serves both.
template <class T>
struct EitherReader {
  const T* data;
  Index moves;

  Pack<T> operator()(auto lanes) const {
    lanes.at &= moves;
    return lanes.load(data);
  }
  static EitherReader array(const T* data) { return {data, ~Index{0}}; }
  static EitherReader constant(double value, T* buffer) {
    Pack<T>(value).store(buffer);
    return {buffer, 0};
  }
};

/// Stands for a number in the EitherReader of a sweep.
template <class T>
struct OnePack {
  // NOLINTNEXTLINE(modernize-use-equals-default): that would let OnePack() zero it
  OnePack() {}
  T* data() { return values.data(); }

  alignas(Pack<T>) std::array<T, Pack<T>::width> values;
};

/// Whether a source can be read on `entries` without first being copied to a buffer.
template <class T, class Source>
PROXBASE_INLINE bool is_in_place(const Source& source, const Entries& entries) {
  if constexpr (Field<Source>) {
    return source.is_uniform() || source.template in_place<T>(entries) != nullptr;
  } else {
    return !ByteField<Source>;
  }
}

/// The reader of a source on `run`, which starts `offset` entries into the sweep. The buffer is a
/// BlockBuffer, or OnePack for a source that is in place.
template <class T, class Source, class Buffer>
PROXBASE_INLINE auto reader(const Source& source, const Entries& run, Index offset,
                            Buffer&& buffer) {
  if constexpr (std::is_arithmetic_v<Source>) {
    return ConstantReader<T>{static_cast<T>(source)};
  } else if constexpr (std::is_pointer_v<Source>) {
    return ArrayReader<T>{source + offset};
  } else if constexpr (ByteField<Source>) {
    return ByteReader<T>{source.read_bytes(run, reinterpret_cast<std::uint8_t*>(buffer.data()))};
  } else if constexpr (Field<Source>) {
    if (source.is_uniform()) return EitherReader<T>::constant(source.scalar(), buffer.data());
    return EitherReader<T>::array(std::same_as<Buffer, OnePack<T>>
                                      ? source.template in_place<T>(run)
                                      : source.read(run, buffer.data()));
  } else if constexpr (std::same_as<Source, Step<T>>) {
    return source.is_scalar() ? EitherReader<T>::constant(source.rounded(), buffer.data())
                              : EitherReader<T>::array(source.entries + offset);
  } else {
    return ArrayReader<T>{source.data + offset};
  }
}

template <class T, class Source>
PROXBASE_INLINE Pack<T> read_at(auto lanes, Source source) {
  return reader<T>(source, {}, 0, nullptr)(lanes);
}

template <class T, class Source>
using ReaderOf = decltype(reader<T>(std::declval<const Source&>(), {}, 0, OnePack<T>()));

enum class Yield : std::uint8_t { Points, Values, Both };

/// A loop that only reads wide packs would wait for the additions of two partial sums.
template <Yield What, class T>
inline constexpr Index kPartialSums = What == Yield::Values && sizeof(Pack<T>) >= 32 ? 4 : 2;

template <Yield What, class T, class Op, class... Readers>
PROXBASE_KERNEL double sweep_run(Index n, T* out, bool streams, const void* erased_op,
                                 Readers... readers) {
  // A local copy, which the compiler knows that no store to `out` can change.
  const Op op = *static_cast<const Op*>(erased_op);
  const auto write = [&](auto lanes, Pack<T> point) {
    streams ? lanes.stream(out, point) : lanes.store(out, point);
  };
  PackSum<T, kPartialSums<What, T>> sum;
  const auto body = [&](auto lanes) {
    auto result = op(readers(lanes)...);
    if constexpr (What == Yield::Points) {
      write(lanes, result);
    } else if constexpr (What == Yield::Values) {
      sum.add(lanes.keep(result));
    } else {
      write(lanes, result.point);
      sum.add(lanes.keep(result.value));
    }
  };
  const T* aligned = out;
  if constexpr (What == Yield::Values) aligned = std::get<0>(std::tie(readers...)).data;
  for_each_aligned_pack<kPartialSums<What, T> == 4>(aligned, n, body, [&](Index head) {
    if constexpr (What != Yield::Points) sum.move_to_end(head);
  });
  if (What != Yield::Values && streams) finish_streaming();
  return What == Yield::Points ? 0 : sum.total();
}

/// The most entries in one call of a kernel. More would put so many terms in each partial sum that
/// their rounding shows. Without a sum, only threads need the cuts.
template <Yield What, class T>
inline constexpr Index kRun =
    What == Yield::Points ? 32 * kBlock
                          : 128 * kPartialSums<What, T> * std::min<Index>(Pack<T>::width, 8);

/// An output this large fits no cache, so reading it in before it is written is a wasted pass.
inline constexpr Index kStreamedBytes = 32'000'000;

template <class T, class Source>
bool is_output(const Source& source, const T* out) {
  if constexpr (std::derived_from<Source, Entries>) return source.data == out;
  if constexpr (std::is_pointer_v<Source>) return source == out;
  return false;
}

/// Knows the formula only by its address, so it is compiled once for all formulas of these sources.
template <class T, class... Sources>
PROXBASE_NOINLINE double sweep_runs(double (*kernel)(Index, T*, bool, const void*,
                                                     ReaderOf<T, Sources>...),
                                    const void* op, Index most, const Entries entries, T* out,
                                    const Sources&... sources) {
  const Index length = (is_in_place<T>(sources, entries) && ...) ? most : std::min(most, kBlock);
  const bool is_huge = entries.size >= kStreamedBytes / Index{sizeof(T)};
  const bool streams = is_huge && !(is_output(sources, out) || ...);
  const auto visit = [&](Index first, Index count) {
    const Entries run = entries.part(first, count);
    return kernel(count, out ? out + first : out, streams && count == length, op,
                  reader<T>(sources, run, first, BlockBuffer<T>())...);
  };
  return reduce_blocks<double>(entries.size, 1, visit, std::plus<>(), length);
}

template <Yield What, class T, class Op, class... Sources>
PROXBASE_INLINE double sweep(const Entries& entries, T* out, const Op& op,
                             const Sources&... sources) {
  constexpr auto kernel = &sweep_run<What, T, Op, ReaderOf<T, Sources>...>;
  constexpr Index most = kRun<What, T>;
  if (entries.size <= most && (is_in_place<T>(sources, entries) && ...))
    return kernel(entries.size, out, false, &op, reader<T>(sources, entries, 0, OnePack<T>())...);
  return sweep_runs<T, Sources...>(kernel, &op, most, entries, out, sources...);
}

}  // namespace detail

/// out[i] = op(sources[i]...). A source may be `out` itself. `op` should capture by value.
template <class T, class Op, class... Sources>
PROXBASE_INLINE void transform(const View<T>& out, const Op& op, const Sources&... sources) {
  detail::sweep<detail::Yield::Points>(out, out.data, op, sources...);
}

/// `transform` of a short vector, small enough to compile into its caller. The sources are numbers
/// or pointers.
template <class T, class Op, class... Sources>
PROXBASE_INLINE void transform_short(Index n, T* out, const Op& op, Sources... sources) {
  constexpr Index width = Pack<T>::width;
  if (n < width) {
    const PartialLanes<T> all{0, n};
    return all.store(out, op(detail::read_at<T>(all, sources)...));
  }
  // The last pack overlaps the one before it, which may overwrite its input.
  const Pack<T> last = op(detail::read_at<T>(FullLanes<T>{n - width}, sources)...);
  for (Index at = 0; at + width < n; at += width)
    op(detail::read_at<T>(FullLanes<T>{at}, sources)...).store(out + at);
  last.store(out + n - width);
}

/// The same for `sum_of`, with the same bits.
template <class T, class Op, class... Sources>
PROXBASE_INLINE double sum_short(Index n, const Op& op, Sources... sources) {
  PackSum<T, detail::kPartialSums<detail::Yield::Values, T>> sum;
  Index at = 0;
  for (; at + Pack<T>::width <= n; at += Pack<T>::width)
    sum.add(op(detail::read_at<T>(FullLanes<T>{at}, sources)...));
  if (const PartialLanes<T> rest{at, n - at}; at < n)
    sum.add(rest.keep(op(detail::read_at<T>(rest, sources)...)));
  return sum.total();
}

/// The sum of op(x[i], sources[i]...). Blocks are added in double precision.
template <class T, class Op, class... Sources>
PROXBASE_INLINE double sum_of(const View<T>& x, const Op& op, const Sources&... sources) {
  using Scalar = std::remove_const_t<T>;
  return detail::sweep<detail::Yield::Values, Scalar>(x, nullptr, op, x, sources...);
}

/// Both in one pass, for an `op` that returns an Evaluated.
template <class T, class Op, class... Sources>
PROXBASE_INLINE double transform_and_sum(const View<T>& out, const Op& op,
                                         const Sources&... sources) {
  return detail::sweep<detail::Yield::Both>(out, out.data, op, sources...);
}

}  // namespace proxbase
