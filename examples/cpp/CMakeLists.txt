cmake_minimum_required(VERSION 3.22)
project(coordinate_descent LANGUAGES CXX)

# A parent project may have added proxbase with add_subdirectory.
if(NOT TARGET proxbase::proxbase)
  find_package(proxbase 0.1 REQUIRED)
endif()

add_executable(coordinate_descent coordinate_descent.cpp)
target_link_libraries(coordinate_descent PRIVATE proxbase::proxbase)
