# A spread of the C++ tests on another platform, which a toolchain file in this folder describes.
cmake_minimum_required(VERSION 3.22)
project(portability LANGUAGES C CXX)

# Debian ships GoogleTest built for the host alone, and its source.
set(BUILD_GMOCK OFF CACHE BOOL "")
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
add_subdirectory(../.. proxbase)
include(../cpp/sources.cmake)

list(FILTER function_tests INCLUDE REGEX "/test_(oracles|short_vectors|smooth|images|threads)\\.cpp$")
add_executable(spread ${function_tests} ../cpp/spectral.cpp)
# Without inlining, the names of the sections would overflow a Windows object file.
proxbase_compile_tests(spread baseline -O1)
if(WIN32)
  target_compile_options(spread PRIVATE "SHELL:-include windows.h")
endif()

enable_testing()
add_test(NAME spread COMMAND spread)
