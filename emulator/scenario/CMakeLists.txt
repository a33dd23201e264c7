nnemu_add_library(scenario)
target_link_libraries(nnemu_scenario
  PUBLIC nnemu::models
  PRIVATE ${NNEMU_YAML_TARGET} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
nnemu_embed(nnemu_scenario profiles ${PROJECT_SOURCE_DIR}/scenarios/profiles/*.yaml
  ${PROJECT_SOURCE_DIR}/scenarios/profiles/fitted/*.yaml)
nnemu_embed(nnemu_scenario phones ${PROJECT_SOURCE_DIR}/scenarios/phones/*.yaml)
