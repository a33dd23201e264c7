# Builds the C++ examples of the installed manual against the installed headers and libraries.

cmake_minimum_required(VERSION 3.25)
project(manual_examples LANGUAGES CXX)

find_package(nnemu REQUIRED COMPONENTS mock_devices)
find_package(GTest REQUIRED)

# install_test.sh extracts the examples into the folder EXAMPLES. CLIENT is the installed example project.
add_executable(kit_examples kit_examples.cpp ${CLIENT}/runner.cpp)
target_include_directories(kit_examples PRIVATE ${EXAMPLES} ${CLIENT})
target_link_libraries(kit_examples PRIVATE nnemu::mock_devices GTest::gmock_main)

add_executable(session_example session_example.cpp)
target_include_directories(session_example PRIVATE ${EXAMPLES})
target_link_libraries(session_example PRIVATE nnemu::emulator nnemu::neuralnetworks)
