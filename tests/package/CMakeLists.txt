# The library as its users get it: each public header alone, the installed package, and a subproject.

include(headers.cmake)

# Builds the project in `source` apart from this one, and runs its `program`.
function(add_consumer_test name source program)
  add_test(NAME package.${name}
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${source} ${name}
      --build-generator ${CMAKE_GENERATOR}
      --build-options -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DEigen3_DIR=${Eigen3_DIR} ${ARGN}
      --test-command ${program})
endfunction()

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME package.install
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_consumer_test(find_package ${PROJECT_SOURCE_DIR}/examples/cpp coordinate_descent
  -DCMAKE_PREFIX_PATH=${prefix})
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(package.find_package PROPERTIES FIXTURES_REQUIRED installed)

add_consumer_test(add_subdirectory ${CMAKE_CURRENT_SOURCE_DIR}/subproject example/coordinate_descent)

# The build of `source` with `flag` must stop at one error, which says `message`.
function(add_refusal_test name source flag message)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE proxbase::proxbase)
  target_compile_options(${name} PRIVATE -O0 ${flag})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME package.${name} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${name})
  set_tests_properties(package.${name} PROPERTIES RESOURCE_LOCK build_folder
    PASS_REGULAR_EXPRESSION "${message}" FAIL_REGULAR_EXPRESSION ": error: .*: error: ")
endfunction()

add_refusal_test(fast_math ${CMAKE_CURRENT_BINARY_DIR}/proxbase/simd/pack.hpp.cpp -ffast-math
  "proxbase needs IEEE arithmetic")
foreach(call IN ITEMS VALUE_OF_INTEGERS PROX_OF_INTEGERS VIOLATION_OF_INTEGERS)
  add_refusal_test(${call} misuse.cpp -D${call} "must hold float or double")
endforeach()
foreach(call IN ITEMS CONST_OUT OUT_OF_ANOTHER_PRECISION)
  add_refusal_test(${call} misuse.cpp -D${call} "out must not be const")
endforeach()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  file(CONFIGURE OUTPUT avx2.cpp CONTENT "#include <proxbase/simd/pack.hpp>\nint main() {}\n")
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  add_executable(mixed_march ${CMAKE_CURRENT_BINARY_DIR}/proxbase/simd/pack.hpp.cpp ${CMAKE_CURRENT_BINARY_DIR}/avx2.cpp)
  target_link_libraries(mixed_march PRIVATE proxbase::proxbase)
  add_test(NAME package.mixed_march COMMAND mixed_march)
  set_tests_properties(package.mixed_march PROPERTIES PASS_REGULAR_EXPRESSION "give the same -march")
endif()

# Others build these files; the targets give clang-tidy their compile commands.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/cpp example EXCLUDE_FROM_ALL)
add_library(count_allocations OBJECT EXCLUDE_FROM_ALL ../python/count_allocations.cpp)
add_library(misuse OBJECT EXCLUDE_FROM_ALL misuse.cpp)
target_link_libraries(misuse PRIVATE proxbase::proxbase)
