find_package(pybind11 3 CONFIG REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT MSVC AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(default_isas baseline v3 v4)
else()
  set(default_isas baseline)
endif()
set(PROXBASE_ISAS "${default_isas}" CACHE STRING "The instruction sets to build a module for")

file(GLOB families CONFIGURE_DEPENDS families/*.cpp)
file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
# The files that include pybind11 are compiled as one, so that it is parsed once.
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
option(PROXBASE_UNITY "Compile the bindings as one file" ON)

foreach(isa IN LISTS PROXBASE_ISAS)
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
