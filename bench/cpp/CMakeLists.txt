find_package(benchmark REQUIRED)

add_executable(proxbase_bench functions.cpp worker.cpp)
proxbase_compile_for(proxbase_bench native)
target_link_libraries(proxbase_bench PRIVATE benchmark::benchmark)
proxbase_link_lapack(proxbase_bench PRIVATE)
