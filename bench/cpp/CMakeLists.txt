find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(proxbase_bench ${sources})
proxbase_compile_for(proxbase_bench native)
target_link_libraries(proxbase_bench PRIVATE benchmark::benchmark_main)
proxbase_link_lapack(proxbase_bench PRIVATE)
