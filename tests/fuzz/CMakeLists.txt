# targets/ feeds bytes to each reader. libFuzzer drives it from program/, and the test suite from replay/.

add_library(nnemu_fuzz_targets STATIC)
nnemu_add_sources(nnemu_fuzz_targets targets)
target_link_libraries(nnemu_fuzz_targets PUBLIC nnemu::emulator nnemu::neuralnetworks)

nnemu_add_test(fuzz_replay_test replay nnemu_fuzz_targets)

# Declared in every build, so that the lint reads it.
add_library(nnemu_fuzz_program OBJECT EXCLUDE_FROM_ALL)
nnemu_add_sources(nnemu_fuzz_program program)
target_link_libraries(nnemu_fuzz_program PUBLIC nnemu_fuzz_targets ${CMAKE_DL_LIBS})

if(NNEMU_FUZZ)
  add_executable(fuzz)
  # -fsanitize=fuzzer would link libstdc++ ahead of the sanitizer's runtime, which must come first.
  nnemu_find_clang_runtime(libfuzzer fuzzer a)
  target_link_libraries(fuzz PRIVATE nnemu_fuzz_program ${libfuzzer})
endif()
