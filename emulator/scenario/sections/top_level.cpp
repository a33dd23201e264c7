#include "emulator/scenario/sections/top_level.h"

#include <algorithm>
#include <limits>

#include "emulator/base/text.h"
#include "emulator/scenario/sections/device.h"
#include "emulator/scenario/sections/fault.h"
#include "emulator/scenario/sections/stream.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::reader {
namespace {

// The parts that refer to one another wait until all the rest has been read.
struct ScenarioDraft : Scenario {
  DeviceNames device_names;
  const Node* cpu_keys = nullptr;
  const Node* model_entries = nullptr;
  const Node* stream_entries = nullptr;
};

// Before any other key, since a later format may have keys that this one lacks.
void check_format(const Node& node) {
  if (parse_number(node.text) == 1) return;
  node.fail("this nnemu reads format 1, not " + in_quotes(node.text),
            "Use a newer nnemu, or write format: 1.");
}

void skip_format(const Node&, ScenarioDraft&) {}

constexpr Key<ScenarioDraft> kRuntimeKeys[] = {
    key<&Scenario::partitioner, Choice<Partitioner>>("partitioner", "How operations are placed on devices."),
    key<&Scenario::partitioning, Choice<Partitioning>>("partitioning",
                                                       "Whether models are split, and fall back to the CPU."),
};

void read_devices(const Node& node, ScenarioDraft& draft) {
  for (const Node* item : node.as_list()) {
    draft.devices.push_back(DeviceSection::read(*item));
    draft.device_names.add(draft.devices.back().name, item->place_of("name"));
  }
}

void read_faults(const Node& node, ScenarioDraft& draft) {
  NameIndex names("fault", "'faults'");
  for (const Node* item : node.as_list()) {
    draft.faults.add(FaultSection::read(*item, draft.device_names));
    if (!draft.faults.back().name.empty()) names.add(draft.faults.back().name, item->place_of("name"));
  }
}

constexpr Key<ScenarioDraft> kScenarioKeys[] = {
    key<skip_format, Whole<1, 1>>("format", "The version of the scenario format."),
    key<&Scenario::name, Text>("name", "What reports call the scenario."),
    key<&Scenario::seed, Whole<0, std::numeric_limits<std::uint64_t>::max()>>("seed",
                                                                              "Decides every random draw."),
    key<&Scenario::clock, Choice<Clock>>("clock", "Whether latencies also pass on the wall clock."),
    key<&Scenario::values, Choice<Values>>("values", "When outputs are computed and checked."),
    key<&Scenario::ties, Choice<Ties>>("ties", "The order of things that happen at the same moment."),
    key<&Scenario::cache_directory, Path>("cache_directory", "Where compilation caches outlast a run."),
    key<Section<kRuntimeKeys>::read_into<ScenarioDraft>, Section<kRuntimeKeys>>("runtime",
                                                                                "How the runtime behaves."),
    key<&ScenarioDraft::cpu_keys, Later<CpuSection>>("cpu", "The built-in device, nnapi-reference."),
    key<read_devices, EntriesOf<DeviceSection>>("devices",
                                                "The drivers, in the order that applications see them."),
    key<read_faults, EntriesOf<FaultSection>>("faults", "What goes wrong, and when."),
    key<&ScenarioDraft::model_entries, Later<ModelLibrary>>("models", "The models, by name."),
    key<&ScenarioDraft::stream_entries, Later<WorkloadSection>>("workload", "The streams of executions."),
};

void check_is_no_profile(const Node& document) {
  const auto has = [&](std::string_view key) { return document.find(key) != nullptr; };
  const auto is_used = [&](const Key<ScenarioDraft>& key) {
    return key.facts.name != "name" && has(key.facts.name);
  };
  if (!(has("latency") || has("supports") || has("profile")) || std::ranges::any_of(kScenarioKeys, is_used))
    return;
  document.fail(
      "this is a device's profile, not a scenario",
      "Give it with a model, as in model.tflite --device FILE, or as a device's 'profile' in a scenario.");
}

}  // namespace

Scenario ScenarioSection::read(const Node& document, ModelCache& cache) {
  if (const Node* format = document.find("format")) check_format(*format);
  check_is_no_profile(document);
  ScenarioDraft draft;
  Section<kScenarioKeys>::read_into(document, draft);
  CpuSection::read(draft.cpu_keys, draft);
  ModelLibrary models(draft.model_entries, draft.devices, cache);
  draft.models = models.load_all();
  if (draft.stream_entries)
    draft.workload = WorkloadSection::read(*draft.stream_entries, {draft.device_names, models, draft.values});
  return std::move(static_cast<Scenario&>(draft));
}

Form ScenarioSection::form() { return Section<kScenarioKeys>::form(); }

}  // namespace nnemu::reader
