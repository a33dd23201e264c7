# nnemu_add_onnx_schema(<target>) generates the classes that parse .onnx files, and adds them to the target.
#
# The schema is the system's, moved into a namespace of ours and built for Protobuf's lite runtime. ONNX's own
# library would register its messages when it is loaded, which clashes with the copy in a program under test.

function(nnemu_add_onnx_schema target)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  set(folder ${generated}/emulator/models/onnx)

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${NNEMU_ONNX_SCHEMA})
  file(READ ${NNEMU_ONNX_SCHEMA} schema)
  string(REPLACE "option optimize_for = LITE_RUNTIME;" "" schema "${schema}")
  string(REPLACE "\npackage onnx;" "\npackage nnemu.source.onnx.proto;\noption optimize_for = LITE_RUNTIME;"
         schema "${schema}")
  file(CONFIGURE OUTPUT ${folder}/onnx.proto CONTENT "@schema@" @ONLY)
  configure_file(${PROJECT_SOURCE_DIR}/emulator/models/onnx/newer_fields.proto ${folder}/ COPYONLY)

  set(schemas ${folder}/onnx.proto ${folder}/newer_fields.proto)
  set(headers ${folder}/onnx.pb.h ${folder}/newer_fields.pb.h)
  set(sources ${folder}/onnx.pb.cc ${folder}/newer_fields.pb.cc)
  add_custom_command(
    OUTPUT ${headers} ${sources}
    COMMAND protobuf::protoc -I ${generated} --cpp_out=${generated} ${schemas}
    DEPENDS ${schemas})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-w;$<$<CONFIG:Release>:-O1>"
                              SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${headers} ${sources})
  target_link_libraries(${target} PRIVATE protobuf::libprotobuf-lite)
  if(TARGET generated_sources)
    add_custom_target(generated_onnx_schema DEPENDS ${headers})
    add_dependencies(generated_sources generated_onnx_schema)
  endif()
endfunction()
