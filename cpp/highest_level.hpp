#pragma once

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>

/// Whether the processor sets all these bits of ECX in a leaf of CPUID.
inline bool has_bits(unsigned leaf, unsigned bits) {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bits) == bits;
}

/// 0 for the baseline, 1 for x86-64-v3, 2 for x86-64-v4. A virtual machine may mask any one
/// feature, so each is asked for: without LZCNT, that instruction runs as another and gives other
/// results. The compiler's check covers the operating system's support for the wider registers too.
inline long highest_level() {
  const bool v2 =
      has_bits(1, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) &&
      has_bits(0x80000001, bit_LAHF_LM);
  const bool v3 = v2 && has_bits(1, bit_MOVBE | bit_F16C) && has_bits(0x80000001, bit_LZCNT) &&
                  __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  return v4 ? 2 : v3 ? 1 : 0;
}
#else
inline long highest_level() { return 0; }
#endif
