#pragma once

// The one table through which BLAS and LAPACK are called. What fills it is chosen at compile time:
//
//     PROXBASE_LINKED_LAPACK    the library that the program links; define it as the size in bytes
//                               of that library's integers, 4 or 8
//     PROXBASE_RUNTIME_LAPACK   the program's own definition of `table()`, as in the Python module
//     neither                   nothing: Eigen and the routines of this folder do all the work

#include <cstdint>
#include <tuple>

#include "proxbase/core/errors.hpp"

#define PROXBASE_LAPACK_ROUTINES(X) \
  X(gemm) X(gemv) X(syrk) X(sytrd) X(stedc) X(gebrd) X(bdsdc) X(geqrf) X(ormqr) X(potrf) X(potri)

#define PROXBASE_COMPLEX_ROUTINES(X) X(gemm) X(geqrf) X(unmqr) X(gebrd) X(unmbr)

namespace proxbase::linalg::lapack {

#define PROXBASE_ENUMERATOR(name) name,
#define PROXBASE_COMPLEX_ENUMERATOR(name) complex_##name,
enum class Routine : std::uint8_t {
  PROXBASE_LAPACK_ROUTINES(PROXBASE_ENUMERATOR)
      PROXBASE_COMPLEX_ROUTINES(PROXBASE_COMPLEX_ENUMERATOR)
};
#undef PROXBASE_COMPLEX_ENUMERATOR
#undef PROXBASE_ENUMERATOR

/// The symbol of each routine, in single and then in double precision.
#define PROXBASE_NAMES(name) "s" #name, "d" #name,
#define PROXBASE_COMPLEX_NAMES(name) "c" #name, "z" #name,
inline constexpr std::array kNames{PROXBASE_LAPACK_ROUTINES(PROXBASE_NAMES)
                                       PROXBASE_COMPLEX_ROUTINES(PROXBASE_COMPLEX_NAMES)};
#undef PROXBASE_COMPLEX_NAMES
#undef PROXBASE_NAMES

using Address = void (*)();

struct Table {
  /// The routines, in the order of kNames.
  std::array<Address, kNames.size()> addresses;
  int integer_bytes;
};

#if defined(PROXBASE_LINKED_LAPACK) || defined(PROXBASE_RUNTIME_LAPACK)
inline constexpr bool kAvailable = true;
#else
inline constexpr bool kAvailable = false;
#endif

#if defined(PROXBASE_RUNTIME_LAPACK)
const Table& table();
#elif defined(PROXBASE_LINKED_LAPACK)
// The routines are declared under names of our own, which cannot clash with another header's
// prototypes.
#define PROXBASE_QUOTED(text) #text
#define PROXBASE_SYMBOL(prefix, name) __asm__(PROXBASE_QUOTED(prefix) name "_")
#define PROXBASE_DECLARE(routine) \
  void linked_##routine() PROXBASE_SYMBOL(__USER_LABEL_PREFIX__, #routine);
#define PROXBASE_DECLARE_REAL(name) PROXBASE_DECLARE(s##name) PROXBASE_DECLARE(d##name)
#define PROXBASE_DECLARE_COMPLEX(name) PROXBASE_DECLARE(c##name) PROXBASE_DECLARE(z##name)
#define PROXBASE_ADDRESSES(name) &linked_s##name, &linked_d##name,
#define PROXBASE_COMPLEX_ADDRESSES(name) &linked_c##name, &linked_z##name,
PROXBASE_LAPACK_ROUTINES(PROXBASE_DECLARE_REAL)
PROXBASE_COMPLEX_ROUTINES(PROXBASE_DECLARE_COMPLEX)

inline const Table& table() {
  static constexpr Table linked{{PROXBASE_LAPACK_ROUTINES(PROXBASE_ADDRESSES)
                                     PROXBASE_COMPLEX_ROUTINES(PROXBASE_COMPLEX_ADDRESSES)},
                                PROXBASE_LINKED_LAPACK};
  return linked;
}
#undef PROXBASE_QUOTED
#undef PROXBASE_SYMBOL
#undef PROXBASE_DECLARE
#undef PROXBASE_DECLARE_REAL
#undef PROXBASE_DECLARE_COMPLEX
#undef PROXBASE_ADDRESSES
#undef PROXBASE_COMPLEX_ADDRESSES
#else
inline const Table& table() { fail<std::logic_error>("proxbase", "built without LAPACK"); }
#endif

/// Throws for a size that the library's integers cannot hold.
inline void check_size(Index size) {
  constexpr Index largest = std::numeric_limits<std::int32_t>::max();
  if (kAvailable && size > largest && table().integer_bytes == 4) {
    fail("proxbase", "this matrix needs a size of ", size,
         ", but the 32-bit integers of this LAPACK hold at most ", largest);
  }
}

/// An integer of the library's width.
class Integer {
 public:
  explicit Integer(Index value) {
    check_size(value);
    if (table().integer_bytes == 4) {
      value_.narrow = static_cast<std::int32_t>(value);
    } else {
      value_.wide = value;
    }
  }

  void* address() { return &value_; }
  [[nodiscard]] Index get() const {
    return table().integer_bytes == 4 ? value_.narrow : value_.wide;
  }

 private:
  union {
    std::int32_t narrow;
    std::int64_t wide;
  } value_;
};

/// Room for an element of an integer work array, whichever the width.
using IntegerSlot = std::int64_t;

/// No routine has a larger block size, so this many words of work per row or column are enough.
inline constexpr Index kBlockSize = 64;

namespace detail {

template <class Argument>
using Held =
    std::conditional_t<std::integral<Argument> && !std::same_as<Argument, char>, Integer, Argument>;

inline const void* by_reference(Integer& integer) { return integer.address(); }

template <class Argument>
const void* by_reference(Argument& argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    return argument;
  } else {
    return &argument;
  }
}

template <Precision T>
std::size_t position(Routine routine) {
  return 2 * static_cast<std::size_t>(routine) + std::same_as<T, double>;
}

}  // namespace detail

/// Calls a routine of BLAS. Letters, integers and scalars of type T are given by value.
template <Precision T, class... Arguments>
void call(Routine routine, Arguments... arguments) {
  std::tuple<detail::Held<Arguments>...> held(arguments...);
  std::apply(
      [&](auto&... each) {
        // Fortran expects the length of each letter, of which there are at most three, at the end.
        using Signature =
            void(decltype(detail::by_reference(each))..., std::size_t, std::size_t, std::size_t);
        const Address address = table().addresses[detail::position<T>(routine)];
        reinterpret_cast<Signature*>(address)(detail::by_reference(each)..., 1, 1, 1);
      },
      held);
}

/// Calls a routine of LAPACK, adding its last argument, `info`. Returns whether it succeeded.
template <Precision T, class... Arguments>
[[nodiscard]] bool attempt(Routine routine, Arguments... arguments) {
  Integer info(0);
  call<T>(routine, arguments..., info.address());
  if (info.get() < 0) {
    fail<std::logic_error>(kNames[detail::position<T>(routine)], "refused argument ", -info.get());
  }
  return info.get() == 0;
}

/// Calls a routine of LAPACK, and throws if it fails.
template <Precision T, class... Arguments>
void run(Routine routine, Arguments... arguments) {
  if (!attempt<T>(routine, arguments...))
    fail<std::runtime_error>(kNames[detail::position<T>(routine)], "LAPACK reports a failure");
}

}  // namespace proxbase::linalg::lapack
