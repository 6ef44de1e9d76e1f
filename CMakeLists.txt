cmake_minimum_required(VERSION 3.22)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(proxbase VERSION ${version} LANGUAGES CXX)

option(PROXBASE_PYTHON "Build the Python extension modules" OFF)
option(PROXBASE_LAPACK "Link BLAS and LAPACK into C++ programs; without them Eigen serves" OFF)
option(PROXBASE_TESTS "Build the C++ tests" OFF)
option(PROXBASE_BENCHMARKS "Build the C++ benchmarks" OFF)
option(PROXBASE_UNITY "Compile several files as one, which shortens a whole build" ON)
option(PROXBASE_INCREMENTAL "Keep the families apart even so, which shortens a rebuild" OFF)

if(PROXBASE_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(
    COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/build_prefixes.py
    OUTPUT_VARIABLE python_prefixes OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND CMAKE_PREFIX_PATH ${python_prefixes})
endif()

# Without a version, since Eigen 3.4 and 5 each refuse a request for the other.
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

add_library(proxbase INTERFACE)
add_library(proxbase::proxbase ALIAS proxbase)
target_include_directories(proxbase INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_options(proxbase INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/utf-8>)
target_compile_features(proxbase INTERFACE cxx_std_20)
target_link_libraries(proxbase INTERFACE Eigen3::Eigen Threads::Threads)

# Makes `target` call the BLAS and LAPACK that CMake finds, with integers of BLA_SIZEOF_INTEGER bytes.
function(proxbase_link_lapack target scope)
  if(NOT BLA_SIZEOF_INTEGER MATCHES "^[48]$")
    set(BLA_SIZEOF_INTEGER 4)
    set(BLA_SIZEOF_INTEGER 4 PARENT_SCOPE)
  endif()
  find_package(LAPACK REQUIRED)
  target_link_libraries(${target} ${scope} LAPACK::LAPACK)
  target_compile_definitions(${target} ${scope} PROXBASE_LINKED_LAPACK=${BLA_SIZEOF_INTEGER})
endfunction()

if(PROXBASE_LAPACK)
  proxbase_link_lapack(proxbase INTERFACE)
endif()

include(cmake/BuildOptions.cmake)

if(PROXBASE_PYTHON)
  add_subdirectory(cpp)
else()
  include(cmake/Install.cmake)
endif()
if(PROXBASE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PROXBASE_BENCHMARKS)
  add_subdirectory(bench/cpp)
endif()
