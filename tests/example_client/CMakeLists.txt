# A small NNAPI client, and tests of its retry logic. With nnemu installed:
#
#   cmake -B build && cmake --build build && ctest --test-dir build

cmake_minimum_required(VERSION 3.25)
project(example_client LANGUAGES CXX)

find_package(nnemu REQUIRED COMPONENTS mock_devices)

add_library(runner runner.cpp)
target_compile_features(runner PUBLIC cxx_std_20)
target_link_libraries(runner PUBLIC nnemu::neuralnetworks)

enable_testing()
find_package(GTest REQUIRED)
add_executable(runner_test runner_test.cpp)
target_link_libraries(runner_test PRIVATE runner nnemu::mock_devices GTest::gmock_main)
add_test(NAME runner_test COMMAND runner_test)
