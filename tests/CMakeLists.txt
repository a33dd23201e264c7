# Each folder tests/<layer>/<subject>/ is one program, <layer>_<subject>_test, and one CTest entry.

find_package(GTest REQUIRED)

# Optimising test code would triple its build time and gain nothing.
add_compile_options(-O0)

file(WRITE ${PROJECT_BINARY_DIR}/source_folder.txt ${PROJECT_SOURCE_DIR})

add_library(nnemu_test_support STATIC)
nnemu_add_sources(nnemu_test_support support)
target_link_libraries(nnemu_test_support PUBLIC nnemu::cpu_ref GTest::gmock GTest::gmock_main)

function(nnemu_add_test test folder)
  add_executable(${test})
  nnemu_add_sources(${test} ${folder})
  target_link_libraries(${test} PRIVATE nnemu_test_support ${ARGN})
  add_test(NAME ${test} COMMAND ${test})
  set_tests_properties(${test} PROPERTIES TIMEOUT 600)
endfunction()

function(nnemu_add_tests layer)
  file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true ${layer}/*)
  foreach(folder IN LISTS folders)
    cmake_path(GET folder FILENAME subject)
    nnemu_add_test(${layer}_${subject}_test ${folder} ${ARGN})
  endforeach()
endfunction()

add_subdirectory(fuzz)

nnemu_add_tests(runtime nnemu::emulator)
nnemu_add_tests(cpu_ref)
nnemu_add_tests(emulator nnemu::emulator nlohmann_json::nlohmann_json)
nnemu_add_tests(tools nnemu::emulator nlohmann_json::nlohmann_json)
nnemu_add_tests(mock_devices nnemu::mock_devices)

# These tests write their models in ONNX's own text syntax.
find_package(ONNX CONFIG REQUIRED)
target_link_libraries(emulator_onnx_test PRIVATE onnx)

add_executable(doubler programs/doubler.c)
target_link_libraries(doubler PRIVATE nnemu::neuralnetworks)
target_link_libraries(tools_neuralnetworks_test PRIVATE nnemu::neuralnetworks)
add_dependencies(tools_exec_test doubler nnemu)
add_dependencies(tools_cli_test nnemu)
add_dependencies(tools_ci_test doubler nnemu)
target_sources(tools_ci_test PRIVATE emulator/models/tflite_writer.cpp)
add_dependencies(tools_docs_test doubler nnemu)
add_dependencies(tools_timeline_test doubler nnemu)
add_dependencies(tools_scenarios_test nnemu)
add_dependencies(tools_tune_test doubler nnemu)
add_executable(buggy_client buggy_client/buggy_client.c)
target_link_libraries(buggy_client PRIVATE nnemu::neuralnetworks)
add_executable(relu_client buggy_client/relu_client.c)
target_link_libraries(relu_client PRIVATE nnemu::neuralnetworks)
add_dependencies(tools_explore_test buggy_client relu_client nnemu)
add_dependencies(tools_cli_test relu_client)
# Their planted bugs must end them as they would with no sanitizer.
target_compile_options(buggy_client PRIVATE -fno-sanitize=all)
target_compile_options(relu_client PRIVATE -fno-sanitize=all)
set_property(TEST tools_explore_test PROPERTY ENVIRONMENT ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0)

# The same NNAPI calls run as a program under `exec`, and inside the test with the kit.
add_executable(stream_client stream_client/main.c stream_client/stream_client.c)
target_link_libraries(stream_client PRIVATE nnemu::neuralnetworks)
target_sources(mock_devices_verdicts_test PRIVATE stream_client/stream_client.c)
set_source_files_properties(stream_client/stream_client.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(mock_devices_verdicts_test PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(mock_devices_verdicts_test stream_client nnemu)

# A fake TFLite loads the plug-in, both as a program of its own and inside the test with the kit.
add_library(fake_tflite STATIC tflite_host/fake_interpreter.cpp)
target_include_directories(fake_tflite PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fake_tflite PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(fake_tflite nnemu_tflite)
add_executable(tflite_host tflite_host/main.cpp)
target_link_libraries(tflite_host PRIVATE fake_tflite)
target_link_libraries(mock_devices_tflite_test PRIVATE fake_tflite)
add_dependencies(tools_exec_test tflite_host stream_client)
target_sources(tools_exec_test PRIVATE emulator/models/tflite_writer.cpp)

# The ONNX Runtime plug-in is tested with the real ONNX Runtime, in the same two ways.
if(TARGET nnemu_onnxruntime AND NNEMU_ONNXRUNTIME_LIBRARY)
  add_library(onnxruntime_runner STATIC onnxruntime_host/runner.cpp)
  target_compile_features(onnxruntime_runner PUBLIC cxx_std_20)
  target_include_directories(onnxruntime_runner PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(onnxruntime_runner SYSTEM PUBLIC ${NNEMU_ONNXRUNTIME_INCLUDE})
  target_link_libraries(onnxruntime_runner PUBLIC ${NNEMU_ONNXRUNTIME_LIBRARY})
  # ONNX Runtime may come with a newer C++ library than the one that the linker sees.
  target_link_options(onnxruntime_runner PUBLIC LINKER:--allow-shlib-undefined)
  add_dependencies(onnxruntime_runner nnemu_onnxruntime)
  add_executable(onnxruntime_host onnxruntime_host/main.cpp)
  target_link_libraries(onnxruntime_host PRIVATE onnxruntime_runner)
  nnemu_add_test(onnxruntime_provider_test onnxruntime_provider
    nnemu::mock_devices onnxruntime_runner onnx nlohmann_json::nlohmann_json)
  target_sources(onnxruntime_provider_test PRIVATE emulator/onnx/onnx_model.cpp)
  add_dependencies(onnxruntime_provider_test onnxruntime_host nnemu)
endif()

# Debian's own Python is preferred, because that is the one that python3-pytest is installed for.
find_program(NNEMU_PYTHON python3 HINTS /usr/bin DOC "A Python with pytest and pandas, to test the Python package and the pages")
function(nnemu_add_pytest folder)
  add_test(NAME ${folder}_test COMMAND ${NNEMU_PYTHON} -B -m pytest -q -p no:cacheprovider ${ARGN}
    ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder}_test PROPERTIES TIMEOUT 600 ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/python;NNEMU_PROGRAM=$<TARGET_FILE:nnemu>;PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
endfunction()
nnemu_add_pytest(browser)
if(NOT NNEMU_SANITIZE)
  nnemu_add_pytest(python -p nnemu.pytest_plugin)
endif()

add_test(NAME public_headers_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/public_headers_test.sh)
if(NNEMU_INSTALL)
  add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/install_test.sh
    ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
  list(JOIN NNEMU_SANITIZER_LINK_FLAGS " " flags)
  set_tests_properties(install_test PROPERTIES TIMEOUT 600 ENVIRONMENT
    "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CFLAGS=${flags};CXXFLAGS=${flags};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endif()
