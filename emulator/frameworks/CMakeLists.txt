nnemu_add_library(frameworks)
target_link_libraries(nnemu_frameworks PUBLIC nnemu::scenario)
