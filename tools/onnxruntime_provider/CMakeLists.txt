# Debian has no ONNX Runtime, so this plug-in is optional. It needs two headers of version 1.24 or later, and
# links nothing of ONNX Runtime's. Only its tests need the library.
find_path(NNEMU_ONNXRUNTIME_INCLUDE onnxruntime_ep_c_api.h
  HINTS ${ONNXRUNTIME_ROOT}/include PATH_SUFFIXES onnxruntime onnxruntime/core/session
  DOC "The folder of ONNX Runtime's C headers")
find_library(NNEMU_ONNXRUNTIME_LIBRARY onnxruntime HINTS ${ONNXRUNTIME_ROOT}/lib DOC "ONNX Runtime's library")

set(version 0)
if(NNEMU_ONNXRUNTIME_INCLUDE)
  file(STRINGS ${NNEMU_ONNXRUNTIME_INCLUDE}/onnxruntime_c_api.h version REGEX "^#define ORT_API_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${version}")
endif()
if(NOT version GREATER_EQUAL 24)
  set(problem "the headers of ONNX Runtime 1.24 or later were not found")
  if(ONNXRUNTIME_ROOT)
    message(FATAL_ERROR "ONNXRUNTIME_ROOT is ${ONNXRUNTIME_ROOT}, but ${problem}")
  endif()
  message(STATUS "libnnemu_onnxruntime.so is not built, because ${problem}; set ONNXRUNTIME_ROOT")
  return()
endif()

nnemu_add_shared_library(nnemu_onnxruntime)
add_library(nnemu::onnxruntime ALIAS nnemu_onnxruntime)
target_include_directories(nnemu_onnxruntime SYSTEM PRIVATE ${NNEMU_ONNXRUNTIME_INCLUDE})
target_compile_definitions(nnemu_onnxruntime PRIVATE NNEMU_VERSION="${PROJECT_VERSION}")
# The plug-in gets the process's emulated phone from libneuralnetworks.so, which is in the same folder.
target_link_libraries(nnemu_onnxruntime PRIVATE nnemu::neuralnetworks)
set_target_properties(nnemu_onnxruntime PROPERTIES EXPORT_NAME onnxruntime INSTALL_RPATH "$ORIGIN")
