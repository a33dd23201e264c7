#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/scenario/document/node.h"

// The stream that is being explained, and the two passes that fill in its explanation.
namespace nnemu {

class TrialRunner;

// Builds the keys by which --set reaches the parts of one scenario, however that scenario was written.
class ScenarioKeys {
 public:
  explicit ScenarioKeys(reader::SharedNode document);

  // These return a full key, such as "workload.camera.mode" or "workload.camera.stages.detect.mode".
  std::string stream(std::size_t position, std::string_view key) const;
  std::string client(const WorkloadClient& client, std::string_view key) const;
  std::string device(std::size_t position, std::string_view key) const;
  // Returns the names that the scenario itself lists under the device's `supports.also`. An override replaces
  // that list, so it has to repeat them.
  std::vector<std::string> also_supported(std::size_t device) const;

 private:
  reader::SharedNode document_;
  // These hold the path to each entry, such as "workload.camera".
  std::vector<std::string> streams_;
  std::vector<std::string> devices_;
};

// One operation of an NNAPI model.
struct SourceOperation {
  const Model* model = nullptr;
  OperationIndex index{};
};

// The devices that changes are tried for, by their positions in the scenario.
struct DeviceShortlist {
  std::set<std::size_t> to_use;     // These go into lists of devices and of delegates.
  std::set<std::size_t> to_extend;  // These are given more support.
};

// One stream or stage of a scenario, with the placement that it got.
struct ExplainedStream {
  const Scenario& scenario;
  const ScenarioKeys& keys;
  std::span<const WorkloadClient> clients;
  // The position in `clients`, which is also that in the trials.
  std::size_t position = 0;
  const PlacementReport& placement;
  // If the stream calls NNAPI itself, there is one for each of the placement's operations.
  std::span<const SourceOperation> sources;
  std::span<const PartitionReport> partitions;  // Only a stream that calls a framework has these.
  std::optional<DeviceShortlist> shortlist;     // If it is empty, every device is tried.

  const WorkloadClient& client() const { return clients[position]; }
  const StreamSpec& stream() const { return *client().spec; }
  // Returns the stream whose latency a change has to improve: this one, or a stage's pipeline.
  const StreamSpec& whole() const { return scenario.workload[client().stream]; }
  bool calls_framework() const { return stream().framework != Framework::kNnapi; }
  bool may_use(std::size_t device) const { return !shortlist || shortlist->to_use.contains(device); }
  bool may_extend(std::size_t device) const { return !shortlist || shortlist->to_extend.contains(device); }
  // Returns the override that sets one of the stream's keys.
  Override set(std::string_view key, std::string value) const {
    return {keys.client(client(), key), std::move(value)};
  }
};

// Simulates the candidate changes, and fills in `cpu_alone`, `suggestions` and `headroom`. It adds a note
// that lists the kinds of change that did not help.
void add_suggestions(TrialRunner& runner, const ExplainedStream& explained, StreamExplanation& stream);

// Fills in the verdict, the diagnosis, the derived figures and the notes. Call it after add_suggestions().
// The streams of `report` must have one entry for each client.
void add_verdict(const ExplainedStream& explained, const Report& report, StreamExplanation& stream);

// Adds a note for each expectation that the scenario states for the stream and that failed.
void note_failed_expectations(const Report& report, StreamExplanation& stream);

// Explains the frames of a pipeline, but not the placement of its stages.
StreamExplanation explain_frames(const StreamSpec& pipeline, const StreamReport& ran, const Trial& current,
                                 const Report& report);

}  // namespace nnemu
