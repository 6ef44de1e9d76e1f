find_package(GTest REQUIRED)
include(GoogleTest)

function(add_tests name sanitizers)
  add_executable(${name} ${ARGN})
  proxbase_compile_for(${name} ${PROXBASE_TEST_ISA})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  # With Eigen's assertions, and quick to compile.
  target_compile_options(${name} PRIVATE -Og -UNDEBUG)
  if(PROXBASE_SANITIZE)
    target_compile_options(${name} PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all)
    target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
  endif()
  gtest_discover_tests(${name} TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_tests(proxbase_tests address,undefined ${sources})

# What uses linear algebra is tested once more, on LAPACK in place of Eigen.
add_tests(proxbase_lapack_tests address,undefined linalg.cpp spectral.cpp)
proxbase_link_lapack(proxbase_lapack_tests PRIVATE)

add_tests(proxbase_thread_tests thread test_threads.cpp)
