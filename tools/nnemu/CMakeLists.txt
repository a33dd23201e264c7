add_executable(nnemu)
nnemu_add_sources(nnemu ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(nnemu PRIVATE nnemu::emulator Boost::program_options)
target_compile_definitions(nnemu PRIVATE NNEMU_VERSION="${PROJECT_VERSION}")
