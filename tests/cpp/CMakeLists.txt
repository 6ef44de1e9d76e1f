find_package(GTest REQUIRED)
include(GoogleTest)
include(sources.cmake)

function(add_tests name level sanitizers)
  add_executable(${name} ${ARGN})
  proxbase_compile_tests(${name} ${PROXBASE_TEST_ISA} ${level})
  if(PROXBASE_SANITIZE)
    target_compile_options(${name} PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all)
    target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
  endif()
  gtest_discover_tests(${name} TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST)
endfunction()

# -O0 compiles quickest, but the tests of matrices would then run long.
add_tests(proxbase_tests -O0 address,undefined ${function_tests})
add_tests(proxbase_matrix_tests -Og address,undefined ${matrix_tests})

# What uses linear algebra is tested once more, on LAPACK in place of Eigen.
add_tests(proxbase_lapack_tests -Og address,undefined ${matrix_tests})
proxbase_link_lapack(proxbase_lapack_tests PRIVATE)

if(PROXBASE_SANITIZE)
  add_tests(proxbase_thread_tests -Og thread test_threads.cpp)
endif()
