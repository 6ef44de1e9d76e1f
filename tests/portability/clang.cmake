# Clang with libc++, and the Eigen 5 that `make portability` installs.
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_FLAGS_INIT -stdlib=libc++)
set(Eigen3_ROOT ${CMAKE_CURRENT_LIST_DIR}/../../build/eigen5)
