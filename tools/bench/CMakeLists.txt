# Each *_bench.cpp is one program, built only on request: `cmake --build build --target benchmarks`.

find_package(benchmark REQUIRED)

add_custom_target(benchmarks)
file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE nnemu::emulator benchmark::benchmark)
  add_dependencies(benchmarks ${name})
endforeach()

target_link_libraries(c_api_bench PRIVATE nnemu::neuralnetworks)
