# nnemu_embed(<target> <name> <glob>...) builds text files into a target.
#
# It writes embedded/<name>.inc, which holds {"<file name without extension>", "<text>"} for each file:
#
#   constexpr struct { std::string_view name, text; } kFiles[] = {
#   #include "embedded/<name>.inc"
#   };

function(nnemu_embed target name)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM LAST_ONLY stem)
    file(READ ${file} text)
    string(APPEND entries "{\"${stem}\", R\"nnemu_embed(${text})nnemu_embed\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${name}.inc CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
