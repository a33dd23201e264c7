# The kit is built wherever GoogleMock is to be had, from the system or from a parent project.
if(NOT TARGET GTest::gmock)
  find_package(GTest CONFIG QUIET)
endif()
if(NOT TARGET GTest::gmock)
  message(STATUS "GoogleMock was not found, so nnemu::mock_devices is left out")
  return()
endif()

nnemu_add_library(mock_devices)
target_link_libraries(nnemu_mock_devices PUBLIC nnemu::emulator nnemu::neuralnetworks GTest::gmock)
# It only passes calls on, and optimising GoogleMock's templates would triple its build time.
target_compile_options(nnemu_mock_devices PRIVATE -O0)
