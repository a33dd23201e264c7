# nnemu_add_sources(<target> <folder>) adds every .cpp file under the folder.
#
# Parsing headers and instantiating their templates is most of the build, so files are compiled in batches. The
# folder's own files are one batch, and each subfolder with everything under it is another.
# CMake's own unity mode writes absolute paths, which stops ccache from sharing between checkouts.
# A *_simd.cpp file includes itself once for each instruction set, so it stands alone.

# No run spends its time in these batches, and -O1 compiles them a fifth faster.
set(NNEMU_COLD_BATCHES
  "^(emulator_(analysis|models_(onnx|tflite)|report_(baseline|html|text)|scenario)|mock_devices|tools_nnemu)")
# Every simulated step passes through many small functions of these batches.
set(NNEMU_HOT_BATCHES
  "^(runtime_(async|device|execution)|emulator_(report|report_tally|simulation|simulation_(devices|loop|values|workload)))$")
# A batch is so large that g++ uses up its default allowance for inlining before it reaches those functions.
set(NNEMU_HOT_FLAGS --param=max-inline-insns-auto=100 --param=max-inline-insns-single=200 --param=inline-unit-growth=200)

function(nnemu_add_sources target folder)
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cpp)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE root)
  set(batches "")
  foreach(file IN LISTS files)
    if(NOT NNEMU_UNITY OR file MATCHES "_simd\\.cpp$")
      target_sources(${target} PRIVATE ${folder}/${file})
      set_property(SOURCE ${folder}/${file} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
      continue()
    endif()
    set(batch ${root})
    if(file MATCHES "^([^/]+)/")
      string(APPEND batch /${CMAKE_MATCH_1})
    endif()
    string(MAKE_C_IDENTIFIER ${batch} batch)
    list(APPEND batches ${batch})
    string(APPEND text_${batch} "#include \"${root}/${file}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES batches)
  foreach(batch IN LISTS batches)
    set(file ${PROJECT_BINARY_DIR}/unity/${batch}.cpp)
    file(CONFIGURE OUTPUT ${file} CONTENT "${text_${batch}}" @ONLY)
    target_sources(${target} PRIVATE ${file})
    if(batch MATCHES "${NNEMU_COLD_BATCHES}")
      set_property(SOURCE ${file} PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
      # A precompiled header would bring its own level of optimisation.
      set_property(SOURCE ${file} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    elseif(batch MATCHES "${NNEMU_HOT_BATCHES}")
      set_property(SOURCE ${file} PROPERTY COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:${NNEMU_HOT_FLAGS}>")
      set_property(SOURCE ${file} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

# This shortens a first build. A compiler cache does more for later ones, and cannot keep what uses such a header.
function(nnemu_precompile_standard_headers target)
  if(NNEMU_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <array> <chrono> <cmath> <coroutine> <deque> <filesystem> <functional> <map> <memory> <mutex>
      <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h>)
  endif()
endfunction()

# nnemu_add_library(<name>) makes the current folder the static library nnemu::<name>.
function(nnemu_add_library name)
  add_library(nnemu_${name} STATIC)
  add_library(nnemu::${name} ALIAS nnemu_${name})
  set_target_properties(nnemu_${name} PROPERTIES EXPORT_NAME ${name})
  nnemu_add_sources(nnemu_${name} ${CMAKE_CURRENT_SOURCE_DIR})
  nnemu_precompile_standard_headers(nnemu_${name})
  target_compile_features(nnemu_${name} PUBLIC cxx_std_20)
  target_include_directories(nnemu_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/nnemu>)
endfunction()

# nnemu_add_shared_library(<target>) makes the current folder a shared library that other people's programs load.
# It exports only the symbols in the folder's exports.map. It stays loaded after dlclose and runs no static
# destructors, because the process's emulated phone may use its code until the very end: see emulator/host/process.cpp.
function(nnemu_add_shared_library target)
  add_library(${target} SHARED)
  nnemu_add_sources(${target} ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:nnemu::emulator>)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit LINKER:--as-needed)
  if(NOT NNEMU_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()
