add_library(neuralnetworks SHARED)
add_library(nnemu::neuralnetworks ALIAS neuralnetworks)
nnemu_add_sources(neuralnetworks ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(neuralnetworks PRIVATE $<BUILD_INTERFACE:nnemu::emulator>)
target_include_directories(neuralnetworks PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/nnemu/neuralnetworks>)

# It stays loaded after dlclose and runs no static destructors: see process.cpp.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(neuralnetworks PROPERTIES LINK_DEPENDS ${exports})
target_link_options(neuralnetworks PRIVATE
  LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit LINKER:--as-needed)
if(NOT NNEMU_SANITIZE)
  target_link_options(neuralnetworks PRIVATE LINKER:--no-undefined)
endif()
