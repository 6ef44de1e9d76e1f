set(PROXBASE_TEST_ISA baseline CACHE STRING "The instruction set of the C++ tests")
option(PROXBASE_SANITIZE "Run the C++ tests under ASan and UBSan, and the thread pool under TSan" OFF)

add_subdirectory(cpp)
add_subdirectory(package)
add_subdirectory(manual)
