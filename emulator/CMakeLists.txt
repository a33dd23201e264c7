nnemu_add_library(emulator)
target_link_libraries(nnemu_emulator
  PUBLIC nnemu::cpu_ref
  PRIVATE yaml-cpp ${NNEMU_FARMHASH} $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:Eigen3::Eigen>
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
