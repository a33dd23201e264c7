# Compiler and linker settings for everything in this project.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# g++ 12 reports these inside std::string and std::vector for correct code.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
# It takes a file that is compiled with others for a header, and then objects to its local types.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
# Clang 19 reports the deprecated function that libstdc++ 12 itself calls in std::stable_sort.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>")
# g++ is a seventh faster on a batch of files if it does not collect garbage until it holds 1 GB.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>")
# A fused multiply-add rounds differently, and reports must match on every processor.
add_compile_options(-ffp-contract=off)

if(NNEMU_WERROR)
  add_compile_options(-Werror)
endif()

# Some builds of Clang put the processor in a runtime's name, and some in its folder.
function(nnemu_find_clang_runtime variable name extension)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} --rtlib=compiler-rt -print-libgcc-file-name
                  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REGEX REPLACE "builtins([^/]*)\\.a$" "${name}\\1.${extension}" runtime "${builtins}")
  set(${variable} ${runtime} PARENT_SCOPE)
endfunction()

if(NNEMU_SANITIZE)
  add_compile_options(-fsanitize=${NNEMU_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_compile_definitions(NNEMU_SANITIZED)
  set(NNEMU_SANITIZER_LINK_FLAGS -fsanitize=${NNEMU_SANITIZE})
  # ThreadSanitizer cannot follow the fences in Asio and in the journal, and g++ warns of each.
  add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>")
  # Clang leaves its runtime out of a shared library, which then cannot be loaded into Python.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NNEMU_SANITIZE MATCHES "address")
    nnemu_find_clang_runtime(sanitizer_runtime asan so)
    cmake_path(GET sanitizer_runtime PARENT_PATH sanitizer_folder)
    list(APPEND NNEMU_SANITIZER_LINK_FLAGS -shared-libsan -Wl,-rpath,${sanitizer_folder})
  endif()
  add_link_options(${NNEMU_SANITIZER_LINK_FLAGS})
endif()

if(NNEMU_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "NNEMU_FUZZ needs libFuzzer, which comes with Clang: set CC=clang CXX=clang++")
  endif()
  add_compile_options(-fsanitize=fuzzer-no-link)
  # Tracing the comparisons of a kernel's inner loops would take most of the time and guide nothing.
  add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,nnemu_cpu_ref>:-fno-sanitize-coverage=trace-cmp>")
endif()
