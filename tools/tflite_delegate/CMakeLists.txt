nnemu_add_shared_library(nnemu_tflite)
add_library(nnemu::tflite ALIAS nnemu_tflite)
# The plug-in gets the process's emulated phone from libneuralnetworks.so, which is in the same folder.
target_link_libraries(nnemu_tflite PRIVATE nnemu::neuralnetworks)
set_target_properties(nnemu_tflite PROPERTIES EXPORT_NAME tflite INSTALL_RPATH "$ORIGIN")
