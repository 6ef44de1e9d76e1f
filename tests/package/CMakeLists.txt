# The library as its users get it: each public header alone, the installed package, and a subproject.

# One file for each header, all linked together, which also finds a definition that is not inline.
# Those under detail/ come with the others, and would take longest alone.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
  ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(FILTER headers EXCLUDE REGEX "/detail/")
add_library(proxbase_headers SHARED)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(proxbase_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
endforeach()
proxbase_compile_for(proxbase_headers ${PROXBASE_TEST_ISA})
target_compile_options(proxbase_headers PRIVATE -O0 -Wpedantic -Werror)
target_precompile_headers(proxbase_headers PRIVATE <Eigen/Core>)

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

# Ways of compiling that would give wrong results must say so.
add_executable(fast_math EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/proxbase/simd/pack.hpp.cpp)
target_link_libraries(fast_math PRIVATE proxbase::proxbase)
target_compile_options(fast_math PRIVATE -ffast-math)
add_test(NAME package.fast_math COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target fast_math)
set_tests_properties(package.fast_math PROPERTIES PASS_REGULAR_EXPRESSION "proxbase needs IEEE arithmetic")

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
