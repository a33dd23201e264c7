#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "emulator/report/report.h"

// Lists a report's streams together with the stages of its pipelines.
namespace nnemu {

// Returns every stream and stage, in the order of their ClientIndex. `report` may be const.
auto client_reports(auto& report) {
  std::vector<std::remove_reference_t<decltype(report.streams.front())>*> clients;
  for (auto& stream : report.streams) clients.push_back(&stream);
  for (auto& stream : report.streams) {
    for (auto& stage : stream.stages) clients.push_back(&stage);
  }
  return clients;
}

// Returns a copy of the stage with a name such as "camera/detect".
inline StreamReport with_full_name(const StreamReport& pipeline, StreamReport stage) {
  stage.name = pipeline.name + '/' + stage.name;
  return stage;
}

// Returns copies of the streams, each followed by its stages under their full names.
inline std::vector<StreamReport> streams_and_stages(const Report& report) {
  std::vector<StreamReport> listed;
  for (const StreamReport& stream : report.streams) {
    listed.push_back(stream);
    for (const StreamReport& stage : stream.stages) listed.push_back(with_full_name(stream, stage));
  }
  return listed;
}

inline bool is_cpu_stage(const StreamReport& stream) { return stream.share && stream.model.empty(); }
// Returns false for a pipeline and for a CPU stage, neither of which compiles or has a plan.
inline bool runs_a_model(const StreamReport& stream) {
  return stream.stages.empty() && !is_cpu_stage(stream);
}

// An operator of unknown cost takes no time in the simulation, so the run's energy and heat are too low.
inline bool has_unknown_cost(const Report& report) {
  return std::ranges::any_of(report.streams,
                             [](const StreamReport& stream) { return stream.unknown_cost.has_value(); });
}

}  // namespace nnemu
