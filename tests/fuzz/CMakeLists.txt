# targets/ feeds bytes to each reader. libFuzzer drives it from program/, and the test suite from replay/.

add_library(nnemu_fuzz_targets STATIC)
nnemu_add_sources(nnemu_fuzz_targets targets)
target_link_libraries(nnemu_fuzz_targets PUBLIC nnemu::emulator nnemu::neuralnetworks)

nnemu_add_test(fuzz_replay_test replay nnemu_fuzz_targets)

if(NNEMU_FUZZ)
  add_executable(fuzz)
  nnemu_add_sources(fuzz program)
  # -fsanitize=fuzzer would link libstdc++ ahead of the sanitizer's runtime, which must come first.
  nnemu_find_clang_runtime(libfuzzer fuzzer a)
  target_link_libraries(fuzz PRIVATE nnemu_fuzz_targets ${libfuzzer} ${CMAKE_DL_LIBS})
endif()
