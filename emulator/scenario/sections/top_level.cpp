#include "emulator/scenario/sections/top_level.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/scenario/sections/device.h"
#include "emulator/scenario/sections/fault.h"
#include "emulator/scenario/sections/operator_names.h"
#include "emulator/scenario/sections/phone.h"
#include "emulator/scenario/sections/stream.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::reader {
namespace {

// Holds a scenario while it is being read. Sections that refer to other sections are kept as nodes and read
// last.
struct ScenarioDraft : Scenario {
  std::vector<SharedNode> phone_files;
  DeviceNames device_names;
  const Node* cpu_keys = nullptr;
  const Node* model_entries = nullptr;
  const Node* stream_entries = nullptr;
};

// This runs before any other key is read, because a later format may have keys that this version does not
// know.
void check_format(const Node& node) {
  if (parse_number(node.text) == 1) return;
  node.fail("this nnemu reads format 1, not " + in_quotes(node.text),
            "Use a newer nnemu, or write format: 1.");
}

void choose_phone(const Node& reference, ScenarioDraft& draft) {
  if (!reference.is_null()) draft.phone = read_phone(reference, draft.phone_files);
}

constexpr Key<ScenarioDraft> kRuntimeKeys[] = {
    key<&Scenario::partitioner, Choice<Partitioner>>("partitioner", "How operations are placed on devices."),
    key<&Scenario::partitioning, Choice<Partitioning>>(
        "partitioning",
        "Whether models are split across devices, and whether failures fall back to the CPU."),
};

void read_devices(const Node& node, ScenarioDraft& draft) {
  NameIndex libraries("delegate library", "'devices'");
  for (const Node* item : node.as_list()) {
    draft.devices.push_back(DeviceSection::read(layers_of_device(draft.phone_files, *item)));
    draft.device_names.add(draft.devices.back().name, item->value_or_self("name"));
    if (const std::string& library = draft.devices.back().delegate_library; !library.empty())
      libraries.add(library, item->value_or_self("delegate_library"));
  }
}

void read_faults(const Node& node, ScenarioDraft& draft) {
  NameIndex names("fault", "'faults'");
  for (const Node* item : node.as_list()) {
    draft.faults.add(FaultSection::read(*item, draft.device_names));
    if (!draft.faults.back().name.empty()) names.add(draft.faults.back().name, item->value_or_self("name"));
  }
}

constexpr Key<ScenarioDraft> kScenarioOwnKeys[] = {
    key<skip_key<ScenarioDraft>, Integer<1, 1>>("format", "The version of the scenario format."),
    key<&Scenario::name, Text>("name", "The name of the scenario in reports."),
    key<&Scenario::seed, Integer<0, std::numeric_limits<std::uint64_t>::max()>>(
        "seed", "The seed for all random numbers."),
    key<&Scenario::clock, Choice<Clock>>("clock",
                                         "Whether to run in virtual time or to follow the wall clock."),
    key<&Scenario::values, Choice<Values>>("values", "When outputs are computed and checked."),
    key<&Scenario::ties, Choice<Ties>>("ties", "The order of events that are due at the same time."),
    key<&Scenario::cache_directory, Path>("cache_directory",
                                          "A folder that keeps compilation caches between runs."),
    key<Section<kRuntimeKeys>::read_into<ScenarioDraft>, Section<kRuntimeKeys>>(
        "runtime", "Settings of the NNAPI runtime."),
    key<choose_phone, Text>("phone", "A built-in phone or a phone file. The other keys override its values."),
    key<&ScenarioDraft::cpu_keys, Deferred<CpuSection>>("cpu", "The built-in CPU device, nnapi-reference."),
    key<read_devices, EntriesOf<DeviceSection>>("devices",
                                                "The devices, in the order that applications see them."),
    key<read_faults, EntriesOf<FaultSection>>("faults", "The faults to inject."),
    key<&ScenarioDraft::model_entries, Deferred<ModelLibrary>>("models", "The models, by name."),
    key<&ScenarioDraft::stream_entries, Deferred<WorkloadSection>>("workload", "The streams of executions."),
};

PhoneSpec& phone_of(ScenarioDraft& draft) { return draft.phone; }

constexpr auto kScenarioKeys = join_keys(kScenarioOwnKeys, kWholePhoneKeys<ScenarioDraft, phone_of>);

// Throws InputError if the document has keys of a device and none of a scenario. Both kinds of file may have
// `name` and `basis`.
void reject_profile(const Node& document) {
  const auto has = [&](std::string_view key) { return document.find(key) != nullptr; };
  const auto is_used = [&](const Key<ScenarioDraft>& key) {
    return key.info.name != "name" && key.info.name != "basis" && has(key.info.name);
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
  reject_profile(document);
  ScenarioDraft draft;
  draft.phone_files = phone_files_of(document);
  Section<kScenarioKeys>::read_into(document, draft);
  record_phone_figures(document, draft.phone);
  CpuSection::read(draft.phone_files, draft.cpu_keys, draft);
  ModelLibrary models(draft.model_entries, draft.devices, cache);
  if (draft.stream_entries)
    draft.workload = WorkloadSection::read(
        *draft.stream_entries, {draft.device_names, models, draft, document.find("runtime") != nullptr});
  draft.models = models.load_all();
  check_operator_names(draft);
  return std::move(static_cast<Scenario&>(draft));
}

ValueSchema ScenarioSection::schema() { return Section<kScenarioKeys>::schema(); }

}  // namespace nnemu::reader
