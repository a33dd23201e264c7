nnemu_add_library(report)
target_link_libraries(nnemu_report
  PUBLIC nnemu::simulation
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
nnemu_embed(nnemu_report page ${CMAKE_CURRENT_SOURCE_DIR}/html/assets/*)
