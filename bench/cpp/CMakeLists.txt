find_package(benchmark REQUIRED)

add_executable(proxbase_bench functions.cpp worker.cpp)
proxbase_compile_for(proxbase_bench native)
target_link_libraries(proxbase_bench PRIVATE benchmark::benchmark)

# LAPACK is only a peer here: proxbase is built without it.
find_package(LAPACK REQUIRED)
set(PROXBASE_BENCH_ISA native CACHE STRING "The instruction set of the linear algebra benchmark")
add_executable(proxbase_decompositions EXCLUDE_FROM_ALL decompositions.cpp)
proxbase_compile_for(proxbase_decompositions ${PROXBASE_BENCH_ISA})
target_link_libraries(proxbase_decompositions PRIVATE LAPACK::LAPACK)
