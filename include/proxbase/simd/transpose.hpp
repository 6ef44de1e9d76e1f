#pragma once

// Between a pack's worth of short vectors that follow one another in memory, and packs that each
// hold one entry of every vector.

#include "proxbase/simd/lanes.hpp"

namespace proxbase {

namespace detail {

/// Lane j of the result is lane `Source(j, width)` of a and b, laid end to end.
template <auto Source, Precision T>
Pack<T> shuffled(Pack<T> a, Pack<T> b) {
  return [&]<int... J>(std::integer_sequence<int, J...>) {
#if defined(EIGEN_VECTORIZE) && (defined(__clang__) || __GNUC__ >= 12)
    return Pack<T>::of(__builtin_shufflevector(a.raw, b.raw, Source(J, sizeof...(J))...));
#else
    std::array<T, 2 * Pack<T>::width> both;
    a.store(both.data());
    b.store(both.data() + Pack<T>::width);
    const std::array lanes{both[Source(J, sizeof...(J))]...};
    return Pack<T>::load(lanes.data());
#endif
  }(std::make_integer_sequence<int, Pack<T>::width>());
}

/// Where `shuffled` finds lane j of w. Few instructions cross the middle of a register quickly, so
/// one step gives each half of the packs its own vectors, and the others stay within the halves.
template <int I>
struct Sources {
  /// The half I / 2 of the first pack and the half I % 2 of the second.
  static constexpr int halves(int j, int w) {
    return j < w / 2 ? I / 2 * (w / 2) + j : w + I % 2 * (w / 2) + (j - w / 2);
  }

  static constexpr int entry_of_pairs(int j, int w) {
    const int place = 2 * (j % (w / 2)) + I;
    return place / (w / 2) * w + half_of(j, w) + place % (w / 2);
  }
  static constexpr int pairs_of_entries(int j, int w) {
    const int place = I * (w / 2) + j % (w / 2);
    return place % 2 * w + half_of(j, w) + place / 2;
  }

  // Three and the width have no common factor, so each lane is that of an entry I in just one of
  // three packs. Blends bring those together, and one permutation orders them.
  template <int Pack>
  static constexpr int second_if_in_pack(int j, int w) {
    return (Pack * (w / 2) + j % (w / 2)) % 3 == I ? j + w : j;
  }
  static constexpr int entry_of_triples(int j, int w) {
    return half_of(j, w) + (3 * j + I) % (w / 2);
  }
  static constexpr int place_in_triples(int j, int w) {
    int vector = half_of(j, w);
    while (entry_of_triples(vector, w) != j) ++vector;
    return vector;
  }

  static constexpr int half_of(int j, int w) { return j - j % (w / 2); }
};

/// The K-th and the L-th of the halves of some packs.
template <int K, int L, Precision T, std::size_t N>
Pack<T> two_halves(const std::array<Pack<T>, N>& packs) {
  return shuffled<Sources<K % 2 * 2 + L % 2>::halves>(packs[K / 2], packs[L / 2]);
}

/// The entries at even places and those at odd ones, within each half.
template <Precision T>
std::array<Pack<T>, 2> unzipped(Pack<T> a, Pack<T> b) {
  return {shuffled<Sources<0>::entry_of_pairs>(a, b), shuffled<Sources<1>::entry_of_pairs>(a, b)};
}

template <Precision T>
std::array<Pack<T>, 2> zipped(Pack<T> even, Pack<T> odd) {
  return {shuffled<Sources<0>::pairs_of_entries>(even, odd),
          shuffled<Sources<1>::pairs_of_entries>(even, odd)};
}

// GCC warns that a register's attributes do not pass into a template, which does not need them.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif
template <Precision T>
struct Square : packet::PacketBlock<typename Pack<T>::Register, Pack<T>::width> {};
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

}  // namespace detail

template <Precision T>
std::array<Pack<T>, 2> entries_of(const std::array<Pack<T>, 2>& packs) {
  using detail::two_halves;
  return detail::unzipped(two_halves<0, 2>(packs), two_halves<1, 3>(packs));
}

template <Precision T>
std::array<Pack<T>, 2> vectors_of(const std::array<Pack<T>, 2>& entries) {
  using detail::two_halves;
  const auto split = detail::zipped(entries[0], entries[1]);
  return {two_halves<0, 2>(split), two_halves<1, 3>(split)};
}

template <Precision T>
std::array<Pack<T>, 4> entries_of(const std::array<Pack<T>, 4>& packs) {
  using detail::two_halves, detail::unzipped;
  const auto front = unzipped(two_halves<0, 4>(packs), two_halves<1, 5>(packs));
  const auto back = unzipped(two_halves<2, 6>(packs), two_halves<3, 7>(packs));
  const auto even = unzipped(front[0], back[0]);
  const auto odd = unzipped(front[1], back[1]);
  return {even[0], odd[0], even[1], odd[1]};
}

template <Precision T>
std::array<Pack<T>, 4> vectors_of(const std::array<Pack<T>, 4>& entries) {
  using detail::two_halves, detail::zipped;
  const auto even = zipped(entries[0], entries[2]);
  const auto odd = zipped(entries[1], entries[3]);
  const auto front = zipped(even[0], odd[0]);
  const auto back = zipped(even[1], odd[1]);
  return {two_halves<0, 2>(front), two_halves<0, 2>(back), two_halves<1, 3>(front),
          two_halves<1, 3>(back)};
}

template <Precision T>
std::array<Pack<T>, 3> entries_of(const std::array<Pack<T>, 3>& packs) {
  using detail::two_halves, detail::shuffled, detail::Sources;
  const std::array split{two_halves<0, 3>(packs), two_halves<1, 4>(packs), two_halves<2, 5>(packs)};
  const auto entry = [&]<class Of>(Of /*entry*/) {
    const Pack<T> two = shuffled<Of::template second_if_in_pack<1>>(split[0], split[1]);
    const Pack<T> three = shuffled<Of::template second_if_in_pack<2>>(two, split[2]);
    return shuffled<Of::entry_of_triples>(three, three);
  };
  return {entry(Sources<0>()), entry(Sources<1>()), entry(Sources<2>())};
}

template <Precision T>
std::array<Pack<T>, 3> vectors_of(const std::array<Pack<T>, 3>& entries) {
  using detail::two_halves, detail::shuffled, detail::Sources;
  const Pack<T> first = shuffled<Sources<0>::place_in_triples>(entries[0], entries[0]);
  const Pack<T> second = shuffled<Sources<1>::place_in_triples>(entries[1], entries[1]);
  const Pack<T> third = shuffled<Sources<2>::place_in_triples>(entries[2], entries[2]);
  const auto pack = [&]<int K>(Sources<K> /*pack*/) {
    const Pack<T> two = shuffled<Sources<1>::second_if_in_pack<K>>(first, second);
    return shuffled<Sources<2>::second_if_in_pack<K>>(two, third);
  };
  const std::array split{pack(Sources<0>()), pack(Sources<1>()), pack(Sources<2>())};
  return {two_halves<0, 2>(split), two_halves<4, 1>(split), two_halves<3, 5>(split)};
}

/// Calls `write(j, column)` on the columns of the square whose rows are `read(i)`.
template <Precision T, class Read, class Write>
void transpose_square(const Read& read, const Write& write) {
  detail::Square<T> square;
  PROXBASE_UNROLL
  for (Index i = 0; i < Pack<T>::width; ++i) square.packet[i] = read(i).raw;
  packet::ptranspose(square);
  PROXBASE_UNROLL
  for (Index j = 0; j < Pack<T>::width; ++j) write(j, Pack<T>::of(square.packet[j]));
}

/// For vectors of any length. `entries` has room for at least a square.
template <Precision T>
PROXBASE_KERNEL void read_entries(const T* vectors, Index length, Pack<T>* entries) {
  constexpr Index width = Pack<T>::width;
  if (length < width) {
    return transpose_square<T>(
        [=](Index j) { return PartialLanes<T>{j * length, length}.load(vectors); },
        [=](Index i, Pack<T> values) { entries[i] = values; });
  }
  // The last square overlaps the one before it.
  for (Index next = 0; next < length; next += width) {
    const Index at = std::min(next, length - width);
    transpose_square<T>([=](Index j) { return Pack<T>::load(vectors + j * length + at); },
                        [=](Index i, Pack<T> values) { entries[at + i] = values; });
  }
}

template <Precision T>
PROXBASE_KERNEL void write_entries(const Pack<T>* entries, Index length, T* vectors) {
  constexpr Index width = Pack<T>::width;
  if (length < width) {
    // Each vector overwrites what the one before it spilled.
    const auto write = [=](Index j, Pack<T> values) {
      j* length + width <= width* length
          ? values.store(vectors + j * length)
          : PartialLanes<T>{j * length, length}.store(vectors, values);
    };
    return transpose_square<T>([=](Index i) { return entries[std::min(i, length - 1)]; }, write);
  }
  for (Index next = 0; next < length; next += width) {
    const Index at = std::min(next, length - width);
    transpose_square<T>([=](Index i) { return entries[at + i]; },
                        [=](Index j, Pack<T> values) { values.store(vectors + j * length + at); });
  }
}

}  // namespace proxbase
