nnemu_add_shared_library(neuralnetworks)
add_library(nnemu::neuralnetworks ALIAS neuralnetworks)
target_include_directories(neuralnetworks PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/nnemu/neuralnetworks>)
