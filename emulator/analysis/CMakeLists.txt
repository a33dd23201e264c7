nnemu_add_library(analysis)
target_link_libraries(nnemu_analysis
  PUBLIC nnemu::host
  PRIVATE $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:Eigen3::Eigen>
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(nnemu_analysis PRIVATE NNEMU_VERSION="${PROJECT_VERSION}")
