find_package(GTest REQUIRED)
include(GoogleTest)

set(PROXBASE_TEST_ISA baseline CACHE STRING "The instruction set of the C++ tests")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(proxbase_tests ${sources})
proxbase_compile_for(proxbase_tests ${PROXBASE_TEST_ISA})
target_link_libraries(proxbase_tests PRIVATE GTest::gtest_main)
if(NOT MSVC)
  # With Eigen's assertions, and quick to compile.
  target_compile_options(proxbase_tests PRIVATE -O1 -UNDEBUG)
endif()
gtest_discover_tests(proxbase_tests)
