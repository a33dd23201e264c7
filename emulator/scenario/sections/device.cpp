#include "emulator/scenario/sections/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/sections/extension.h"
#include "emulator/scenario/sections/hardware.h"
#include "emulator/scenario/sections/latency.h"
#include "emulator/scenario/sections/pattern.h"
#include "emulator/scenario/sections/performance.h"

namespace nnemu::reader {
namespace {

constexpr int kDeepestProfile = 8;
constexpr std::uint64_t kMaxSlots = 65'536;

struct DeviceDraft : DeviceSpec {
  std::string description;
  std::string source;
  PerformanceSpec claims;
  int profile_depth = 0;
};

void read_supported_operations(const Node& node, Supports& supports) {
  if (node.is_null())
    node.fail("'operations' has no value", "Write [] for no operation, or all for every one.");
  if (equal_ignoring_case(node.text, "all")) return supports.operations.reset();
  read_value<ListOf<OperationName>>(node, supports.operations);
}

// On top of the list so far, which may be a profile's.
void read_further_operations(const Node& node, Supports& supports) {
  std::vector<OperationCode> further;
  read_value<ListOf<OperationName>>(node, further);
  if (supports.operations)
    supports.operations->insert(supports.operations->end(), further.begin(), further.end());
}

// A profile's patterns stay, or a device would gain all that its profile refuses. The device's own come
// first, so that they keep the positions at which they were written.
void read_further_exceptions(const Node& node, Supports& supports) {
  std::vector<OperationPattern> further;
  read_value<ListOf<PatternSection>>(node, further);
  supports.except.insert(supports.except.begin(), further.begin(), further.end());
}

void replace_exceptions(const Node& node, Supports& supports) {
  if (node.is_null()) return;
  read_value<ListOf<PatternSection>>(node, supports.except);
  supports.inherited_exceptions = supports.except.size();
}

struct AllOperations {
  static Form form() { return word_form(Form::Type::kChoice, {"all"}); }
};

constexpr Key<Supports> kSupportsKeys[] = {
    key<read_supported_operations, Either<ListOf<OperationName>, AllOperations>>(
        "operations", "The operations that it accepts."),
    key<read_further_operations, ListOf<OperationName>>("also",
                                                        "Operations to add to those, or to a profile's."),
    key<replace_exceptions, EntriesOf<PatternSection>>(
        "replace_except", "Patterns that take the place of a profile's 'except'."),
    key<read_further_exceptions, EntriesOf<PatternSection>>(
        "except", "Patterns for the cases that it refuses, in addition to a profile's."),
};

void apply_profile(const Node& node, DeviceDraft& draft);

// The profile comes first, so that the other keys go on top of it.
constexpr Key<DeviceDraft> kHardwareKeys[] = {
    key<apply_profile, Text>("profile", "A built-in profile or a file, which the other keys override."),
    key<&DeviceDraft::description, Text>("description", "What the device is, in one line."),
    key<&DeviceDraft::source, Text>("source", "Where its numbers come from, and which are guesses."),
    key<&DeviceSpec::latency, LatencySection>("latency", "How long things really take."),
    key<&DeviceSpec::slots, Whole<1, kMaxSlots>>("slots", "How many steps it runs at once."),
    key<&DeviceSpec::queue, Whole<0, 1'000'000'000>>("queue",
                                                     "How many steps may wait for a slot; more are refused."),
    key<&DeviceSpec::numerics, Section<kNumericsKeys>>("numerics",
                                                       "How its arithmetic differs from the reference."),
    key<&DeviceSpec::heat, Section<kHeatKeys>>("heat", "How it warms under load and slows down."),
    key<&DeviceSpec::weight_memory, Section<kWeightMemoryKeys>>(
        "weight_memory", "On-chip room for weights, which models compete for."),
    key<&DeviceSpec::resources, Section<kResourcesKeys>>(
        "resources", "Its finite memory and handles, and how it leaks them."),
    key<&DeviceSpec::watchdog, Section<kWatchdogKeys>>("watchdog",
                                                       "A reset of the device when a step runs too long."),
    key<&DeviceSpec::power, Section<kPowerKeys>>("power", "What it draws, for the estimate of energy."),
};

constexpr Key<DeviceDraft> kDriverKeys[] = {
    key<&DeviceSpec::name, Name>("name", "What applications, faults and streams call it."),
    key<&DeviceSpec::version, Name>("version", "The driver's version string."),
    key<&DeviceSpec::type, Choice<DeviceType>>("type", "The kind of device that it says it is."),
    key<&DeviceSpec::feature_level, Whole<1, 8>>("feature_level", "The NNAPI feature level of its driver."),
    key<&DeviceSpec::supports, Section<kSupportsKeys>>("supports",
                                                       "What it accepts, among all that its level allows."),
    key<&DeviceDraft::claims, PerformanceSection>("performance",
                                                  "What it claims, by type: the CPU is 1, and lower wins."),
    key<&DeviceSpec::honours_deadlines, Flag>("honours_deadlines",
                                              "Whether it gives up on work that misses a timeout."),
    key<&DeviceSpec::caching, Choice<Caching>>("caching",
                                               "Whether it caches compilations, and notices stale ones."),
    key<&DeviceSpec::extensions, ExtensionsSection>("extensions", "The vendor extensions that it offers."),
};

constexpr auto kDeviceKeys = join_keys(kHardwareKeys, kDriverKeys);

SharedNode parse_builtin_profile(const ProfileText& profile) {
  return parse_document(profile.text, {fmt::format("profile {}", profile.name)});
}

bool is_phone_profile(std::string_view name) {
  const ProfileText* builtin = find_builtin_profile(name);
  return builtin != nullptr && (builtin->name.starts_with("phone-") || builtin->name.starts_with("pixel"));
}

bool has_value(const Node* mapping, std::string_view key) {
  const Node* value = mapping != nullptr ? mapping->find(key) : nullptr;
  return value != nullptr && !value->is_null();
}

SharedNode find_profile(const Node& reference) {
  const std::string name = Name::read(reference);
  if (const ProfileText* builtin = find_builtin_profile(name)) return parse_builtin_profile(*builtin);
  const std::filesystem::path file = Path::read(reference);
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(file, ignored)) {
    reference.fail("there is no built-in profile called " + in_quotes(name),
                   suggest(name, builtin_profile_names()) + " A profile may also be a .yaml file.");
  }
  const MappedFile mapped(file, "profile", kMaxDocumentBytes, reference.where());
  SharedNode profile = parse_document(mapped.text(), {printable(file.string()), file.parent_path()});
  if (profile->is_null())
    reference.fail(fmt::format("the profile {} is empty", in_quotes(name)), "Check that it was saved.");
  return profile;
}

void apply_profile(const Node& node, DeviceDraft& draft) {
  if (node.is_null()) return;
  if (++draft.profile_depth > kDeepestProfile) {
    node.fail(fmt::format("profiles build on one another more than {} deep", kDeepestProfile),
              "Check that none names itself.");
  }
  const SharedNode profile = find_profile(node);
  Section<kDeviceKeys>::read_into(*profile, draft);
  if (!profile->find("name")) draft.name = std::filesystem::path(node.text).stem().string();
  draft.profile = node.text;
  draft.is_phone_part |= is_phone_profile(node.text);
  draft.supports.inherited_exceptions = draft.supports.except.size();
}

CpuOrigin choose_cpu_origin(const Node* cpu, const std::vector<DeviceSpec>& devices) {
  if (has_value(cpu, "profile") || (cpu != nullptr && has_value(cpu->find("latency"), "compute")))
    return CpuOrigin::kScenario;
  return std::ranges::any_of(devices, &DeviceSpec::is_phone_part) ? CpuOrigin::kPhone : CpuOrigin::kGeneric;
}

}  // namespace

DeviceSpec DeviceSection::read(const Node& node) {
  DeviceDraft draft;
  Section<kDeviceKeys>::read_into(node, draft);
  if (draft.name.empty()) node.fail("this device has no name", "Add 'name', as in {name: npu}.");
  draft.performance = draft.claims.resolve(draft.performance.relaxed);
  draft.where = node.where();
  draft.changes_latency = has_value(&node, "latency");
  return std::move(static_cast<DeviceSpec&>(draft));
}

Form DeviceSection::form() { return Section<kDeviceKeys>::form(); }

void CpuSection::read(const Node* node, Scenario& scenario) {
  const DeviceSpec usual = default_cpu_spec();
  DeviceDraft draft{usual};
  scenario.cpu_origin = choose_cpu_origin(node, scenario.devices);
  if (scenario.cpu_origin == CpuOrigin::kPhone) {
    Section<kDeviceKeys>::read_into(*parse_builtin_profile(*find_builtin_profile(kPhoneCpuProfile)), draft);
    draft.profile = kPhoneCpuProfile;
  }
  if (node != nullptr) {
    for (const Key<DeviceDraft>& fixed : kDriverKeys) {
      if (const Node* value = node->find(fixed.facts.name)) {
        value->fail(fmt::format("the CPU's '{}' cannot be changed", fixed.facts.name),
                    "Remove the key, or add a device of your own with type: cpu.");
      }
    }
    Section<kHardwareKeys>::read_into(*node, draft);
    draft.where = node->where();
    draft.changes_latency = has_value(node, "latency");
  }
  // A profile may describe a driver too, which the CPU does not have.
  DeviceSpec& cpu = scenario.cpu = std::move(static_cast<DeviceSpec&>(draft));
  cpu.name = usual.name;
  cpu.version = usual.version;
  cpu.type = usual.type;
  cpu.feature_level = usual.feature_level;
  cpu.supports = usual.supports;
  cpu.honours_deadlines = usual.honours_deadlines;
  cpu.caching = usual.caching;
  cpu.extensions = usual.extensions;
  if (!cpu.latency.compute.fallback) cpu.latency.compute.fallback = kDefaultCpuRate;
}

Form CpuSection::form() { return Section<kHardwareKeys>::form(); }

Profile read_profile(const Node& document, std::string name) {
  DeviceDraft draft;
  Section<kDeviceKeys>::read_into(document, draft);
  return {std::move(name), draft.type, std::move(draft.description), std::move(draft.source)};
}

}  // namespace nnemu::reader
