#pragma once

// Ways of compiling that would change results without any other sign are stopped here.

#include <Eigen/Core>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error "proxbase needs IEEE arithmetic: compile without -ffast-math, its parts, -Ofast or /fp:fast"
#endif

namespace proxbase::detail {

/// The instruction set of the file that is being compiled.
constexpr const char* kInstructionSet =
#if defined(EIGEN_VECTORIZE_AVX512)
    "AVX-512";
#elif defined(EIGEN_VECTORIZE_AVX2)
    "AVX2";
#elif defined(EIGEN_VECTORIZE_AVX)
    "AVX";
#elif defined(EIGEN_VECTORIZE)
    "the baseline";
#else
    "scalar arithmetic";
#endif

/// The linker keeps one copy of each inline function, this one included. Copies from files with
/// different instruction sets disagree on the width of a pack, and cannot work together.
inline const char* linked_instruction_set() {
  const char* volatile name = kInstructionSet;  // volatile, so that no caller assumes the answer
  return name;
}

/// Each file compares its own instruction set with the linker's choice, before `main` starts.
[[maybe_unused]] static const bool kLinkedAlike = [] {
  // Through a volatile pointer, the call reaches the linker's copy and is not inlined.
  const char* (*volatile linked)() = &linked_instruction_set;
  if (std::string_view(linked()) == kInstructionSet) return true;
  std::fprintf(stderr,
               "proxbase: this program mixes files compiled for %s and for %s; give the same "
               "-march to every file that includes proxbase\n",
               linked(), kInstructionSet);
  std::_Exit(EXIT_FAILURE);
}();

}  // namespace proxbase::detail
