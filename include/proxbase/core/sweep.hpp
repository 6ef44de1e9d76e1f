#pragma once

// The one entrywise loop. A formula over packs is applied to any mix of views, parameters, steps
// and numbers, a block at a time, on several threads when the array is large.

#include <tuple>

#include "proxbase/core/blocks.hpp"
#include "proxbase/core/parameter.hpp"
#include "proxbase/simd/lanes.hpp"

namespace proxbase {

/// Values that depend on which entry they meet, such as a Parameter.
template <class F>
concept Field = requires(const F& field, const Entries& entries, float* buffer) {
  { field.is_uniform() } -> std::same_as<bool>;
  { field.scalar() } -> std::same_as<double>;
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

/// An input that is read where it is: a number, a pointer or a view.
template <class T, class Source>
concept Unbuffered = !Field<Source> && !ByteField<Source> && !std::same_as<Source, Step<T>>;

/// The reader of such an input, from `offset` entries into the sweep.
template <class T, class Source>
auto reader(const Source& source, Index offset) {
  if constexpr (std::is_arithmetic_v<Source>) {
    return ConstantReader<T>{static_cast<T>(source)};
  } else if constexpr (std::is_pointer_v<Source>) {
    return ArrayReader<T>{source + offset};
  } else {
    return ArrayReader<T>{source.data + offset};
  }
}

/// The reader of any input on `block`, which starts `offset` entries into the sweep.
template <class T, class Source>
auto reader(const Source& source, const Entries& block, Index offset, BlockBuffer<T>&& buffer) {
  if constexpr (Unbuffered<T, Source>) {
    return reader<T>(source, offset);
  } else if constexpr (ByteField<Source>) {
    return ByteReader<T>{source.read_bytes(block, reinterpret_cast<std::uint8_t*>(buffer.data()))};
  } else if constexpr (Field<Source>) {
    return source.is_uniform() ? EitherReader<T>::constant(source.scalar(), buffer.data())
                               : EitherReader<T>::array(source.read(block, buffer.data()));
  } else {
    return source.is_scalar() ? EitherReader<T>::constant(source.rounded(), buffer.data())
                              : EitherReader<T>::array(source.entries + offset);
  }
}

enum class Yield : std::uint8_t { Points, Values, Both };

template <Yield What, class T, class Op, class... Readers>
PROXBASE_KERNEL double sweep_block(Index n, T* out, const void* erased_op, Readers... readers) {
  // A local copy, which the compiler knows that no store to `out` can change.
  const Op op = *static_cast<const Op*>(erased_op);
  PackSum<T> sum;
  const auto body = [&](auto lanes) {
    const auto result = op(readers(lanes)...);
    if constexpr (What == Yield::Points) {
      lanes.store(out, result);
    } else if constexpr (What == Yield::Values) {
      sum.add(lanes.keep(result));
    } else {
      lanes.store(out, result.point);
      sum.add(lanes.keep(result.value));
    }
  };
  const T* aligned = out;
  if constexpr (What == Yield::Values) aligned = std::get<0>(std::tie(readers...)).data;
  for_each_aligned_pack(aligned, n, body, [&](Index head) {
    if constexpr (What != Yield::Points) sum.move_to_end(head);
  });
  return What == Yield::Points ? 0 : sum.total();
}

template <class T, class Source>
using ReaderOf = decltype(reader<T>(std::declval<const Source&>(), {}, 0, {}));

/// The most entries in one call of a kernel. With narrow packs, a whole block would put so many
/// terms in each partial sum that their rounding shows.
template <class T>
inline constexpr Index kRun = std::min<Index>(kBlock, Index{512} * Pack<T>::width);

/// Knows the formula only by its address, so it is compiled once for all formulas of these sources.
template <class T, class... Sources>
PROXBASE_NOINLINE double sweep_blocks(double (*kernel)(Index, T*, const void*,
                                                       ReaderOf<T, Sources>...),
                                      const void* op, const Entries& entries, T* out,
                                      const Sources&... sources) {
  return sum_blocks(entries.size, 1, [&](Index offset, Index count) {
    double sum = 0;
    for (Index first = offset; first < offset + count; first += kRun<T>) {
      const Entries run = entries.part(first, std::min(kRun<T>, offset + count - first));
      sum += kernel(run.size, out ? out + first : out, op, reader<T>(sources, run, first, {})...);
    }
    return sum;
  });
}

template <Yield What, class T, class Op, class... Sources>
double sweep(const Entries& entries, T* out, const Op& op, const Sources&... sources) {
  constexpr auto kernel = &sweep_block<What, T, Op, ReaderOf<T, Sources>...>;
  if constexpr ((Unbuffered<T, Sources> && ...)) {
    if (entries.size <= kRun<T>) return kernel(entries.size, out, &op, reader<T>(sources, 0)...);
  }
  return sweep_blocks<T, Sources...>(kernel, &op, entries, out, sources...);
}

}  // namespace detail

/// out[i] = op(sources[i]...). A source may be `out` itself. `op` should capture by value.
template <class T, class Op, class... Sources>
void transform(const View<T>& out, const Op& op, const Sources&... sources) {
  detail::sweep<detail::Yield::Points>(out, out.data, op, sources...);
}

/// The sum of op(x[i], sources[i]...). Blocks are added in double precision.
template <class T, class Op, class... Sources>
double sum_of(const View<T>& x, const Op& op, const Sources&... sources) {
  using Scalar = std::remove_const_t<T>;
  return detail::sweep<detail::Yield::Values, Scalar>(x, nullptr, op, x, sources...);
}

/// Both in one pass, for an `op` that returns an Evaluated.
template <class T, class Op, class... Sources>
double transform_and_sum(const View<T>& out, const Op& op, const Sources&... sources) {
  return detail::sweep<detail::Yield::Both>(out, out.data, op, sources...);
}

}  // namespace proxbase
