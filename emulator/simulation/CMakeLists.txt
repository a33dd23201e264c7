nnemu_add_library(simulation)
target_link_libraries(nnemu_simulation
  PUBLIC nnemu::frameworks
  PRIVATE ${NNEMU_FARMHASH} $<BUILD_INTERFACE:Boost::headers>)
