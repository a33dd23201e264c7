nnemu_add_library(cpu_ref)
target_link_libraries(nnemu_cpu_ref
  PUBLIC nnemu::runtime
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> hwy::hwy ${NNEMU_FARMHASH})
