nnemu_add_library(host)
target_link_libraries(nnemu_host PUBLIC nnemu::report)
file(RELATIVE_PATH bindir_to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(nnemu_host PRIVATE
  NNEMU_VERSION="${PROJECT_VERSION}" NNEMU_BINDIR_TO_LIBDIR="${bindir_to_libdir}")
