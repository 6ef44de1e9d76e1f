#pragma once

#include "proxbase/simd/pack.hpp"

namespace proxbase {

/// Calls `write(i, place_of(i))` for i below n, for a `write` that stores at that place.
///
/// The places are read several at a time. A processor that guards against speculation, as in many
/// virtual machines, lets no load pass a store whose address is not yet known, so reading each
/// place after the last store takes several times as long.
template <class PlaceOf, class Write>
PROXBASE_INLINE void for_each_place(Index n, const PlaceOf& place_of, const Write& write) {
  constexpr Index kAhead = 8;
  Index i = 0;
  for (; i + kAhead <= n; i += kAhead) {
    std::array<Index, kAhead> places;
    PROXBASE_UNROLL
    for (Index k = 0; k < kAhead; ++k) places[k] = static_cast<Index>(place_of(i + k));
    PROXBASE_UNROLL
    for (Index k = 0; k < kAhead; ++k) write(i + k, places[k]);
  }
  for (; i < n; ++i) write(i, static_cast<Index>(place_of(i)));
}

/// to[places[i]] = from[i].
template <class T>
void scatter_at(const Index* places, Index n, const T* from, T* to) {
  for_each_place(
      n, [=](Index i) { return places[i]; }, [=](Index i, Index place) { to[place] = from[i]; });
}

}  // namespace proxbase
