find_package(pybind11 3 CONFIG REQUIRED)

set(PROXBASE_ISAS all CACHE STRING
  "The instruction sets to build a module for: a list, all, or host for the best that runs here")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT MSVC AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(isas baseline v3 v4)
else()
  set(isas baseline)
endif()
if(PROXBASE_ISAS STREQUAL "host")
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/host_level.cpp)
  file(WRITE ${probe} "#include <highest_level.hpp>\nint main() { return highest_level(); }\n")
  try_run(host_level probe_built ${CMAKE_CURRENT_BINARY_DIR} ${probe}
    CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${CMAKE_CURRENT_SOURCE_DIR})
  list(GET isas ${host_level} isas)
elseif(NOT PROXBASE_ISAS STREQUAL "all")
  set(isas ${PROXBASE_ISAS})
endif()

file(GLOB families CONFIGURE_DEPENDS families/*.cpp)
file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
# The files that include pybind11 are compiled as one, so that it is parsed once.
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
if(NOT PROXBASE_INCREMENTAL)
  # The families share a quarter of their code, which one unit compiles once. The two units that
  # remain take about equally long.
  set_source_files_properties(${families} PROPERTIES UNITY_GROUP families)
  set_source_files_properties(families/separable.cpp families/solvers.cpp
    PROPERTIES UNITY_GROUP bindings)
endif()

# A unit takes the compiler about 4 GB, so the memory limits how many run at once, as the cores do.
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR units "1 + ${megabytes} / 5000")
if(units GREATER cores)
  set(units ${cores})
endif()
if(NOT PROXBASE_INCREMENTAL)
  set_property(GLOBAL APPEND PROPERTY JOB_POOLS units=${units})
  set(CMAKE_JOB_POOL_COMPILE units)
  # GCC spends a tenth of its time collecting garbage. With this it starts only when it has used
  # half of its share of the memory.
  math(EXPR kilobytes "${megabytes} * 256 / ${units}")
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=${kilobytes}>)
endif()

foreach(isa IN LISTS isas)
  set(module _core_${isa})
  pybind11_add_module(${module} NO_EXTRAS ${families} ${bindings})
  proxbase_compile_for(${module} ${isa})
  target_compile_definitions(${module} PRIVATE
    PROXBASE_RUNTIME_LAPACK PROXBASE_MODULE=${module} PROXBASE_VERSION="${PROJECT_VERSION}")
  set_target_properties(${module} PROPERTIES UNITY_BUILD ${PROXBASE_UNITY} UNITY_BUILD_MODE GROUP)
  install(TARGETS ${module} DESTINATION proxbase)
endforeach()

Python_add_library(_probe MODULE WITH_SOABI probe.cpp)
install(TARGETS _probe DESTINATION proxbase)

# The comment on each C++ class is its docstring.
if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
set(descriptions ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/descriptions.json)
add_custom_target(descriptions ALL
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/descriptions.py ${descriptions})
install(FILES ${descriptions} DESTINATION proxbase)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION proxbase)
