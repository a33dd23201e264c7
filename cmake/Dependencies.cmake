# Every library comes from the system. `tools/dev` installs them on Debian.

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
# Eigen takes a requested version to exclude later major versions, so the minimum is checked here instead.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "nnemu needs Eigen 3.4 or later, and ${Eigen3_DIR} has ${Eigen3_VERSION}")
endif()
find_package(Flatbuffers REQUIRED NAMES FlatBuffers Flatbuffers)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
# The target got its namespace in yaml-cpp 0.8.
if(TARGET yaml-cpp::yaml-cpp)
  set(NNEMU_YAML_TARGET yaml-cpp::yaml-cpp)
else()
  set(NNEMU_YAML_TARGET yaml-cpp)
endif()
find_library(NNEMU_FARMHASH farmhash REQUIRED)
find_file(NNEMU_ONNX_SCHEMA onnx/onnx.proto DOC "The schema of .onnx files, from libonnx-dev" REQUIRED)
