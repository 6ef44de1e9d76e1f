# A spread of the C++ tests on another platform, which a toolchain file in this folder describes.
cmake_minimum_required(VERSION 3.22)
project(portability LANGUAGES C CXX)

# Debian ships GoogleTest built for the host alone, and its source.
set(BUILD_GMOCK OFF CACHE BOOL "")
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
add_subdirectory(../.. proxbase)
include(../cpp/sources.cmake)

enable_testing()
function(add_tests name level)
  add_executable(${name} ${ARGN})
  proxbase_compile_tests(${name} baseline ${level})
  if(WIN32)
    target_compile_options(${name} PRIVATE "SHELL:-include windows.h")
  endif()
  add_test(NAME ${name} COMMAND ${name})
endfunction()

list(FILTER function_tests INCLUDE REGEX "/test_(oracles|smooth|images|solvers|threads)\\.cpp$")
add_tests(functions -O0 ${function_tests})
add_tests(spectral -Og ../cpp/spectral.cpp)
