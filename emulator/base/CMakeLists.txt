nnemu_add_library(base)
target_link_libraries(nnemu_base PUBLIC nnemu::runtime PRIVATE nnemu::cpu_ref $<BUILD_INTERFACE:Boost::headers>)
