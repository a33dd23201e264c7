nnemu_add_library(cpu_ref)
target_link_libraries(nnemu_cpu_ref
  PUBLIC nnemu::runtime
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> hwy::hwy ${NNEMU_FARMHASH})

# Parsing Highway for each instruction set takes longer than compiling most of the loops, so they are one batch.
# Highway then includes the batch once for each instruction set, in place of each file.
if(NNEMU_UNITY)
  file(GLOB_RECURSE loops CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *_simd.cpp)
  list(FILTER loops EXCLUDE REGEX "byte_kernels")  # It compiles itself for each instruction set, without Highway.
  set(include_batch "#define HWY_TARGET_INCLUDE \"cpu_ref_highway.cpp\"\n")
  set(text "${include_batch}#include \"cpu_ref/simd/each_target.h\"\n#undef HWY_TARGET_INCLUDE\n")
  foreach(file IN LISTS loops)
    set_property(SOURCE ${PROJECT_SOURCE_DIR}/${file} PROPERTY HEADER_FILE_ONLY ON)
    string(APPEND text "#include \"${file}\"\n#undef HWY_TARGET_INCLUDE\n")
  endforeach()
  set(batch ${PROJECT_BINARY_DIR}/unity/cpu_ref_highway.cpp)
  file(CONFIGURE OUTPUT ${batch} CONTENT "${text}${include_batch}" @ONLY)
  target_sources(nnemu_cpu_ref PRIVATE ${batch})
  set_source_files_properties(${batch} PROPERTIES
    INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/unity SKIP_PRECOMPILE_HEADERS ON)
endif()
