# A project that holds proxbase as a folder of its own.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)

add_subdirectory(../../.. proxbase)
add_subdirectory(../../../examples/cpp example)
