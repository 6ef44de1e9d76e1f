# The C++ tests and how they are compiled, here and in tests/portability.

# Each list is compiled as one file, since its tests instantiate much the same templates. So two
# files of a list must not define the same name.
file(GLOB function_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
set(matrix_tests ${CMAKE_CURRENT_LIST_DIR}/linalg.cpp ${CMAKE_CURRENT_LIST_DIR}/spectral.cpp)
list(REMOVE_ITEM function_tests ${matrix_tests})
set_source_files_properties(${function_tests} PROPERTIES UNITY_GROUP functions)
set_source_files_properties(${matrix_tests} PROPERTIES UNITY_GROUP matrices)

# With Eigen's assertions, at an optimization `level`.
function(proxbase_compile_tests target isa level)
  proxbase_compile_for(${target} ${isa})
  target_link_libraries(${target} PRIVATE GTest::gtest_main)
  target_compile_options(${target} PRIVATE ${level} -UNDEBUG)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PROXBASE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
