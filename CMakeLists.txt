cmake_minimum_required(VERSION 3.25)
project(nnemu VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A phone's neural-network stack on a Linux desk")

option(NNEMU_TESTS "Build nnemu's own tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(NNEMU_INSTALL "Give nnemu install rules and a Debian package" ${PROJECT_IS_TOP_LEVEL})
option(NNEMU_UNITY "Compile the files of a folder together, which is several times faster" ON)
option(NNEMU_WERROR "Treat compiler warnings as errors" OFF)
option(NNEMU_FUZZ "Build the libFuzzer programs of tests/fuzz (needs Clang)" OFF)
set(NNEMU_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Sources.cmake)
include(cmake/Embed.cmake)

add_subdirectory(runtime)
add_subdirectory(cpu_ref)
add_subdirectory(emulator)
add_subdirectory(tools)
add_subdirectory(mock_devices)

if(NNEMU_INSTALL)
  include(cmake/Install.cmake)
endif()

if(NNEMU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
