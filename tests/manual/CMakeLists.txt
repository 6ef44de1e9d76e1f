# The C++ snippets of the manual, as one program.

find_package(Python REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT snippets.cpp
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/snippets.py snippets.cpp
  DEPENDS snippets.py ${pages})

add_executable(proxbase_snippets ${CMAKE_CURRENT_BINARY_DIR}/snippets.cpp)
target_link_libraries(proxbase_snippets PRIVATE proxbase::proxbase)
target_compile_options(proxbase_snippets PRIVATE -O0 -UNDEBUG)
add_test(NAME manual.snippets COMMAND proxbase_snippets)
