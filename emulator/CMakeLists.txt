nnemu_add_library(emulator)
target_link_libraries(nnemu_emulator
  PUBLIC nnemu::cpu_ref
  PRIVATE yaml-cpp ${NNEMU_FARMHASH} $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:Eigen3::Eigen>
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The .tflite reader is generated from our schema. Without locale support FlatBuffers needs only its headers.
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/emulator/models/tflite/schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums --no-warnings -o ${generated}/emulator/models/tflite
          ${CMAKE_CURRENT_SOURCE_DIR}/models/tflite/schema.fbs
  DEPENDS models/tflite/schema.fbs)
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(generated_sources DEPENDS ${generated}/emulator/models/tflite/schema_generated.h)
endif()
target_sources(nnemu_emulator PRIVATE ${generated}/emulator/models/tflite/schema_generated.h)
target_include_directories(nnemu_emulator SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>
  PRIVATE $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(nnemu_emulator PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
file(RELATIVE_PATH bindir_to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(nnemu_emulator PRIVATE
  NNEMU_VERSION="${PROJECT_VERSION}" NNEMU_BINDIR_TO_LIBDIR="${bindir_to_libdir}")
nnemu_embed(nnemu_emulator profiles ${PROJECT_SOURCE_DIR}/scenarios/profiles/*.yaml)
nnemu_embed(nnemu_emulator page ${CMAKE_CURRENT_SOURCE_DIR}/html/assets/*)
