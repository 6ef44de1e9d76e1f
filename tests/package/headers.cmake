# One file for each header, all linked together, which also finds a definition that is not inline.
# Those under detail/ come with the others, and would take longest alone.

set(include_folder ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${include_folder} ${include_folder}/*.hpp)

# Sets `result` to the headers that include `base`, directly or through others.
function(find_includers result base)
  foreach(header IN LISTS headers)
    file(STRINGS ${include_folder}/${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE ".*\"(.*)\".*" "\\1")
    foreach(name IN LISTS included)
      list(APPEND includers_of_${name} ${header})
    endforeach()
  endforeach()
  set(found "")
  set(waiting ${includers_of_${base}})
  while(waiting)
    list(POP_FRONT waiting header)
    if(NOT header IN_LIST found)
      list(APPEND found ${header})
      list(APPEND waiting ${includers_of_${header}})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

add_library(proxbase_headers SHARED EXCLUDE_FROM_ALL)

function(compile_each_alone target precompiled)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL)
  list(FILTER ARGN EXCLUDE REGEX "/detail/")
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
  endforeach()
  proxbase_compile_for(${target} ${PROXBASE_TEST_ISA})
  # The macros are those of <windows.h>.
  target_compile_options(${target} PRIVATE -O0 -fPIC -Wpedantic -Werror -Dnear= -Dfar= -Dsmall=char)
  target_precompile_headers(${target} PRIVATE <${precompiled}>)
  target_link_libraries(proxbase_headers PRIVATE ${target})
endfunction()

# The core is precompiled only for the headers that include it, so it hides no missing include.
find_includers(functions proxbase/core/function.hpp)
list(REMOVE_ITEM headers ${functions})
compile_each_alone(function_headers proxbase/core/function.hpp ${functions})
compile_each_alone(other_headers Eigen/Core ${headers})
