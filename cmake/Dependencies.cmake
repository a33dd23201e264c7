# Every library comes from the system. `tools/dev` installs them on Debian.

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Flatbuffers REQUIRED NAMES FlatBuffers Flatbuffers)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_library(NNEMU_FARMHASH farmhash REQUIRED)
find_file(NNEMU_ONNX_SCHEMA onnx/onnx.proto DOC "The schema of .onnx files, from libonnx-dev" REQUIRED)
