if(NNEMU_TESTS)
  add_subdirectory(bench)
endif()
add_subdirectory(neuralnetworks)
