nnemu_add_library(models)
target_link_libraries(nnemu_models PUBLIC nnemu::base nnemu::cpu_ref)

# The .tflite reader is generated from our schema. Without locale support FlatBuffers needs only its headers.
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/emulator/models/tflite/schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums --no-warnings -o ${generated}/emulator/models/tflite
          ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs
  DEPENDS tflite/schema.fbs)
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(generated_sources DEPENDS ${generated}/emulator/models/tflite/schema_generated.h)
endif()
target_sources(nnemu_models PRIVATE ${generated}/emulator/models/tflite/schema_generated.h)
target_include_directories(nnemu_models SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>
  PRIVATE $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(nnemu_models PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)

include(${PROJECT_SOURCE_DIR}/cmake/OnnxSchema.cmake)
nnemu_add_onnx_schema(nnemu_models)
