# The rules for `cmake --install` and `cpack`. No installed file contains its own path, so the tree can be moved.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nnemu)
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/nnemu)

install(TARGETS nnemu neuralnetworks nnemu_tflite EXPORT nnemuTargets)
if(TARGET nnemu_onnxruntime)
  install(TARGETS nnemu_onnxruntime EXPORT nnemuTargets)
endif()
install(EXPORT nnemuTargets NAMESPACE nnemu:: DESTINATION ${package_folder})
install(DIRECTORY tools/neuralnetworks/include/ DESTINATION ${header_folder}/neuralnetworks)

# The kit has a file of its own, so that a user of the C library needs none of its dependencies.
if(TARGET nnemu_mock_devices)
  list(TRANSFORM NNEMU_EMULATOR_PARTS PREPEND nnemu_ OUTPUT_VARIABLE parts)
  install(TARGETS nnemu_runtime nnemu_cpu_ref ${parts} nnemu_emulator nnemu_mock_devices EXPORT nnemuKitTargets)
  install(EXPORT nnemuKitTargets NAMESPACE nnemu:: DESTINATION ${package_folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/public_headers.txt)
  file(STRINGS cmake/public_headers.txt public_headers REGEX "^[^#]")
  foreach(header IN LISTS public_headers)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION ${header_folder}/${folder})
  endforeach()
endif()

configure_package_config_file(cmake/nnemuConfig.cmake.in nnemuConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(nnemuConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/nnemuConfig.cmake ${PROJECT_BINARY_DIR}/nnemuConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/nnemu.pc.in nnemu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/nnemu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# This is where Debian's Python looks under /usr. pytest finds the fixture through the package's metadata.
set(python_folder lib/python3/dist-packages)
set(python_metadata ${PROJECT_BINARY_DIR}/nnemu-${PROJECT_VERSION}.dist-info)
file(WRITE ${python_metadata}/METADATA "Metadata-Version: 2.1\nName: nnemu\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${python_metadata}/entry_points.txt "[pytest11]\nnnemu = nnemu.pytest_plugin\n")
install(DIRECTORY tools/python/nnemu ${python_metadata} DESTINATION ${python_folder} PATTERN __pycache__ EXCLUDE)

install(DIRECTORY scenarios DESTINATION ${CMAKE_INSTALL_DATADIR}/nnemu)
install(FILES docs/scenario.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/nnemu)
file(GLOB front_pages CONFIGURE_DEPENDS *.md)
install(FILES ${front_pages} LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY tests/example_client DESTINATION ${CMAKE_INSTALL_DOCDIR}/tests)

# CPack has one configuration for a whole build, which under a parent project is the parent's to write.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The nnemu maintainers" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION "Runs an NNAPI runtime against virtual devices in virtual time: as a program,
as a drop-in libneuralnetworks.so, and as a GoogleMock kit.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TARGET nnemu_mock_devices)
  # These are needed only to build against the kit. Without them, find_package(nnemu) says what is missing.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "libgmock-dev, libfmt-dev, libyaml-cpp-dev, libhwy-dev, libfarmhash-dev, libssl-dev, libprotobuf-dev")
endif()
include(CPack)
