# How the project compiles its own targets. None of this reaches users of the headers.

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Compiles `target` for an instruction set: baseline, v3 (AVX2), v4 (AVX-512) or native.
function(proxbase_compile_for target isa)
  target_link_libraries(${target} PRIVATE proxbase::proxbase)
  if(MSVC)
    target_compile_options(${target} PRIVATE /bigobj)
    return()
  endif()
  # A formula must round alike wherever it is inlined, so only explicit multiply-adds are fused.
  # The other two flags change no result; they let constants be computed outside of loops.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
  # The hot loops are vectorized by hand, so -O3 would only lengthen the build.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2 -ftree-vectorize>)
  # Warnings are for developers, and lengthen the build of a wheel.
  if(NOT SKBUILD)
    target_compile_options(${target} PRIVATE -Wall -Wextra)
  endif()
  if(isa STREQUAL "native")
    target_compile_options(${target} PRIVATE -march=native)
  elseif(NOT isa STREQUAL "baseline")
    target_compile_options(${target} PRIVATE -march=x86-64-${isa})
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    # GCC would clear and copy a shape by a string instruction, whose start costs more than a call.
    target_compile_options(${target} PRIVATE -mstringop-strategy=libcall)
    # These passes lengthen the build, and gain nothing on a processor that reorders instructions.
    target_compile_options(${target} PRIVATE -fno-schedule-insns2 -fno-gcse -fno-rerun-cse-after-loop
      -fno-devirtualize-speculatively)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 reports the deliberately undefined registers of its own AVX-512 header.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
  endif()
endfunction()
