find_package(GTest REQUIRED)
include(GoogleTest)

set(PROXBASE_TEST_ISA baseline CACHE STRING "The instruction set of the C++ tests")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(proxbase_tests ${sources})

# What uses linear algebra is tested once more, on LAPACK in place of Eigen.
list(FILTER sources INCLUDE REGEX "/(linalg|spectral)\\.cpp$")
add_executable(proxbase_lapack_tests ${sources})
proxbase_link_lapack(proxbase_lapack_tests PRIVATE)

foreach(tests proxbase_tests proxbase_lapack_tests)
  proxbase_compile_for(${tests} ${PROXBASE_TEST_ISA})
  target_link_libraries(${tests} PRIVATE GTest::gtest_main)
  if(NOT MSVC)
    # With Eigen's assertions, and quick to compile.
    target_compile_options(${tests} PRIVATE -O1 -UNDEBUG)
  endif()
  gtest_discover_tests(${tests} TEST_PREFIX "${tests}.")
endforeach()
