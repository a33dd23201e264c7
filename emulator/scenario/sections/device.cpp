#include "emulator/scenario/sections/device.h"

#include <algorithm>
#include <utility>

#include "emulator/base/mapped_file.h"
#include "emulator/base/text.h"
#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/sections/basis.h"
#include "emulator/scenario/sections/device_parts.h"
#include "emulator/scenario/sections/numerics.h"
#include "emulator/scenario/sections/operator_names.h"
#include "emulator/scenario/sections/pattern.h"
#include "emulator/scenario/sections/phone.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"
#include "runtime/device/properties.h"

namespace nnemu::reader {
namespace {

constexpr Key<Heat::Throttle> kThrottleKeys[] = {
    key<&Heat::Throttle::above, Fraction>("above",
                                          "The heat, from 0 to 1, above which this slowdown applies.")
        .required(),
    key<&Heat::Throttle::slowdown, Number<1, 1000>>("slowdown", "The factor by which work takes longer.")
        .required(),
};

struct ThrottleSteps : EntriesOf<Section<kThrottleKeys>> {
  static void read_into(const Node& node, std::vector<Heat::Throttle>& steps) {
    EntriesOf::read_into(node, steps);
    std::ranges::sort(steps, {}, &Heat::Throttle::above);
    if (std::ranges::adjacent_find(steps, {}, &Heat::Throttle::above) != steps.end()) {
      node.fail("two steps of 'throttle' begin at the same heat", "Give each step a different 'above'.");
    }
  }
};

constexpr Key<Heat> kHeatKeys[] = {
    key<&Heat::time_constant, PositiveDuration>("time_constant",
                                                "The time constant with which heat follows the load.")
        .required(),
    key<&Heat::throttle, ThrottleSteps>("throttle", "The heat levels at which the device slows down."),
};

constexpr Key<WeightMemory> kWeightMemoryKeys[] = {
    key<&WeightMemory::size, Size>("size", "The capacity for weights.").required(),
    key<&WeightMemory::reload, Bandwidth>("reload",
                                          "The bandwidth for loading weights that are not on the chip.")
        .required(),
};

constexpr Key<Resources::Leak> kLeakKeys[] = {
    key<&Resources::Leak::memory, Size>("memory", "The memory that each call leaks."),
    key<&Resources::Leak::handles, Integer<0, 1'000'000>>("handles",
                                                          "The number of handles that each call leaks."),
};

struct LeakingCall {
  static constexpr std::string_view kWords[] = {"prepare", "execute", "allocate"};
  static std::string_view read(const Node& node) { return kWords[read_choice(node, kWords)]; }
  static ValueSchema schema() {
    return word_schema(ValueSchema::Type::kChoice, {std::begin(kWords), std::end(kWords)});
  }
};

constexpr Key<Resources> kResourcesKeys[] = {
    key<&Resources::memory, Size>("memory", "The memory available for prepared models and buffers."),
    key<&Resources::handles, Integer<0>>("handles",
                                         "How many prepared models and buffers the driver can hold."),
    key<&Resources::leaks, MappingOf<LeakingCall, Section<kLeakKeys>>>(
        "leaks", "What each kind of call leaks. A driver restart frees it."),
};

constexpr Key<Watchdog> kWatchdogKeys[] = {
    key<&Watchdog::after, PositiveDuration>("after", "How long a step may hold a slot.").required(),
    key<&Watchdog::reset, DurationSyntax>("reset",
                                          "How long the device is unusable after the watchdog fires."),
};

constexpr Key<PowerDraw> kPowerKeys[] = {
    key<&PowerDraw::active, Wattage>("active", "The power draw while the device is working.").required(),
    key<&PowerDraw::idle, Wattage>("idle", "The power draw while the device is idle."),
};

constexpr int kDeepestProfile = 8;
constexpr std::uint64_t kMaxSlots = 65'536;

struct DeviceDraft : DeviceSpec {
  std::string description;
  std::string source;
  PerformanceSpec reported_performance;
  int profile_depth = 0;
  // These are applied in order once `latency` is final, so that they override it wherever it was set.
  std::vector<Node> framework_latency_changes;
};

void read_framework_latency(const Node& node, DeviceDraft& draft) {
  if (node.is_null()) return draft.framework_latency_changes.clear();
  if (const Node* wake_up = node.find("wake_up")) {
    wake_up->fail("the hardware wakes up in the same way for all of its work",
                  "Move 'wake_up' to 'latency'.");
  }
  draft.framework_latency_changes.push_back(node);
}

void apply_framework_latency(const std::vector<Node>& changes, DeviceSpec& device) {
  if (!changes.empty()) device.framework_latency = device.latency;
  for (const Node& change : changes) LatencySection::read_into(change, *device.framework_latency);
}

void read_delegate_library(const Node& node, DeviceDraft& draft) {
  draft.delegate_library = node.is_null() ? "" : Name::read(node);
  const std::string& name = draft.delegate_library;
  if (name == "." || name == ".." || name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    node.fail_expecting("a file name", "Leave out the folder, as in libedgetpu.so.1.");
}

struct AccessSyntax {
  static constexpr std::string_view kWords[] = {"nnapi", "direct"};

  static Access read(const Node& node) {
    if (node.as_list().empty()) node.fail("'access' is empty", "Write nnapi, direct or [nnapi, direct].");
    Access access{.nnapi = false};
    for (const Node* item : node.as_list())
      (read_choice(*item, kWords) == 0 ? access.nnapi : access.direct) = true;
    return access;
  }
  static ValueSchema schema() { return ListOf<Word>::schema(); }

  struct Word {
    static ValueSchema schema() {
      return word_schema(ValueSchema::Type::kChoice, {std::begin(kWords), std::end(kWords)});
    }
  };
};

void read_supported_operations(const Node& node, Supports& supports) {
  if (node.is_null())
    node.fail("'operations' has no value", "Write [] for no operation, or all for every one.");
  supports.also.clear();
  if (equal_ignoring_case(node.text, "all")) return supports.operations.reset();
  read_value<ListOf<OperatorNameSyntax>>(node, supports.operations);
}

// Appends to the current list of operations, which may come from a profile.
void read_further_operations(const Node& node, Supports& supports) {
  std::vector<OperatorName> further;
  read_value<ListOf<OperatorNameSyntax>>(node, further);
  std::vector<OperatorName>& list = supports.operations ? *supports.operations : supports.also;
  list.insert(list.end(), further.begin(), further.end());
}

// The profile's patterns are kept, because otherwise the device would support everything that its profile
// excludes. The device's own patterns go first, so that their positions match the scenario file.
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
  static ValueSchema schema() { return word_schema(ValueSchema::Type::kChoice, {"all"}); }
};

constexpr Key<Supports> kSupportsKeys[] = {
    key<&Supports::rules, Choice<DelegateRules>>("rules",
                                                 "The limits of a real delegate, for a direct device."),
    key<read_supported_operations, Either<ListOf<OperatorNameSyntax>, AllOperations>>(
        "operations", "The operations that the device supports."),
    key<read_further_operations, ListOf<OperatorNameSyntax>>(
        "also", "Operations to add to 'operations' or to the profile's list."),
    key<replace_exceptions, EntriesOf<PatternSection>>("replace_except",
                                                       "Patterns that replace the profile's 'except' list."),
    key<read_further_exceptions, EntriesOf<PatternSection>>(
        "except", "Patterns for operations that the device rejects, in addition to the profile's."),
};

void apply_profile(const Node& node, DeviceDraft& draft);

// Keys are read in table order. `profile` comes first, so that the other keys override it.
constexpr Key<DeviceDraft> kHardwareKeys[] = {
    key<apply_profile, Text>("profile",
                             "A built-in profile or a profile file. The other keys override its values."),
    key<&DeviceDraft::description, Text>("description", "A one-line description of the device."),
    key<&DeviceDraft::source, Text>("source",
                                    "Where the numbers come from, and which of them are estimates."),
    key<skip_key<DeviceDraft>, BasisSection>("basis",
                                             "Marks the device's numbers as fitted, published or guessed."),
    key<&DeviceSpec::latency, LatencySection>("latency", "How long compilations and executions really take."),
    key<read_framework_latency, LatencySection>(
        "framework_latency",
        "Changes to 'latency' for a direct device's delegate, or for a framework's own CPU kernels."),
    key<&DeviceSpec::slots, Integer<1, kMaxSlots>>("slots",
                                                   "How many steps the device can run at the same time."),
    key<&DeviceSpec::queue, Integer<0, 1'000'000'000>>(
        "queue", "How many steps may wait for a slot. The device rejects further steps."),
    key<&DeviceSpec::numerics, NumericsSection>(
        "numerics", "How the device's arithmetic differs from the CPU reference."),
    key<&DeviceSpec::heat, Section<kHeatKeys>>("heat",
                                               "How the device heats up under load and is throttled."),
    key<&DeviceSpec::weight_memory, Section<kWeightMemoryKeys>>(
        "weight_memory", "On-chip memory for weights, shared by all models."),
    key<&DeviceSpec::resources, Section<kResourcesKeys>>(
        "resources", "Limits on the driver's memory and handles, and any leaks."),
    key<&DeviceSpec::watchdog, Section<kWatchdogKeys>>("watchdog",
                                                       "Resets the device when a step runs for too long."),
    key<&DeviceSpec::power, Section<kPowerKeys>>("power",
                                                 "The device's power draw, used to estimate energy."),
};

constexpr Key<DeviceDraft> kDriverKeys[] = {
    key<&DeviceSpec::name, Name>("name",
                                 "The name that applications, faults and streams use for the device."),
    key<&DeviceSpec::version, Name>("version", "The driver's version string."),
    key<&DeviceSpec::type, Choice<DeviceType>>("type", "The device type that the driver reports."),
    key<&DeviceSpec::access, AccessSyntax>(
        "access", "Whether the device has an NNAPI driver, a delegate of its own (direct), or both."),
    key<read_delegate_library, Name>("delegate_library",
                                     "Under nnemu exec, a program that loads a TFLite delegate library of "
                                     "this name, such as libedgetpu.so.1, gets this device."),
    key<&DeviceSpec::feature_level, Integer<1, 8>>("feature_level", "The NNAPI feature level of the driver."),
    key<&DeviceSpec::supports, Section<kSupportsKeys>>(
        "supports", "Which NNAPI operations, or which of a file's operators, the device supports."),
    key<&DeviceDraft::reported_performance, PerformanceSection>(
        "performance",
        "The performance that the driver reports, by type. The CPU is 1, and lower is better."),
    key<&DeviceSpec::honours_deadlines, Flag>("honours_deadlines",
                                              "Whether the driver abandons work that misses its timeout."),
    key<&DeviceSpec::caching, Choice<Caching>>(
        "caching", "Whether the driver caches compilations, and whether it detects a stale cache."),
    key<&DeviceSpec::extensions, ExtensionsSection>("extensions",
                                                    "The vendor extensions that the driver supports."),
};

constexpr auto kDeviceKeys = join_keys(kHardwareKeys, kDriverKeys);

template <const auto& kKeys = kDeviceKeys>
void read_device_keys(const Node& node, DeviceDraft& draft) {
  static constexpr std::string_view kNumbers[] = {"latency", "framework_latency", "slots",
                                                  "heat",    "weight_memory",     "power"};
  Section<kKeys>::read_into(node, draft);
  BasisSection::record(node, kNumbers, draft.figures);
}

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
              "Check that no profile refers to itself.");
  }
  const SharedNode profile = find_profile(node);
  read_device_keys(*profile, draft);
  if (!profile->find("name")) draft.name = std::filesystem::path(node.text).stem().string();
  draft.profile = node.text;
  draft.is_phone_part |= is_phone_profile(node.text);
  draft.supports.inherited_exceptions = draft.supports.except.size();
}

// A profile that is given for a phone's device replaces its speed. If the two were merged, the phone's rates
// for classes of operators would hide the profile's general rate.
void forget_speed_if_replaced(const Node& layer, DeviceDraft& draft) {
  if (!has_value(&layer, "profile")) return;
  const Latency old = std::exchange(draft.latency, {});
  draft.latency.prepare = old.prepare;
  draft.latency.prepare_per_operation = old.prepare_per_operation;
  draft.latency.prepare_weights = old.prepare_weights;
  draft.latency.prepare_from_cache = old.prepare_from_cache;
  draft.weight_memory.reset();
  draft.profile_depth = 0;
  erase_figures(draft.figures, "weight_memory");
  std::erase_if(draft.figures, [](const auto& figure) {
    return is_under(figure.first, "latency") && !figure.first.starts_with("latency.prepare");
  });
}

void read_cpu_layer(const Node& layer, DeviceDraft& draft) {
  for (const Key<DeviceDraft>& fixed : kDriverKeys) {
    if (const Node* value = layer.find(fixed.info.name)) {
      value->fail(fmt::format("the CPU's '{}' cannot be changed", fixed.info.name),
                  "Remove the key, or add a device of your own with type: cpu.");
    }
  }
  forget_speed_if_replaced(layer, draft);
  read_device_keys<kHardwareKeys>(layer, draft);
  draft.where = layer.where();
}

CpuOrigin choose_cpu_origin(std::span<const SharedNode> phone_files, const Node* cpu,
                            const std::vector<DeviceSpec>& devices) {
  const auto has_cpu = [](const SharedNode& file) { return has_value(file.get(), "cpu"); };
  if (!has_value(cpu, "profile") && std::ranges::any_of(phone_files, has_cpu)) return CpuOrigin::kWholePhone;
  if (has_value(cpu, "profile") || (cpu != nullptr && has_value(cpu->find("latency"), "compute")))
    return CpuOrigin::kScenario;
  return std::ranges::any_of(devices, &DeviceSpec::is_phone_part) ? CpuOrigin::kPhone : CpuOrigin::kGeneric;
}

constexpr std::size_t kMaxDevices = 256;

}  // namespace

DeviceSpec DeviceSection::read(std::span<const Node* const> layers) {
  DeviceDraft draft;
  for (const Node* layer : layers) {
    forget_speed_if_replaced(*layer, draft);
    read_device_keys(*layer, draft);
  }
  const Node& node = *layers.back();
  if (draft.name.empty()) node.fail("this device has no name", "Add 'name', as in {name: npu}.");
  // `draft.performance` still holds its uniform default here, so any of its figures can serve as the
  // fallback.
  draft.performance = draft.reported_performance.resolve(draft.performance.relaxed);
  draft.where = node.where();
  draft.changes_latency = has_value(&node, "latency") || has_value(&node, "framework_latency");
  const auto require_direct = [&](const Node& owner, std::string_view key) {
    if (draft.access.direct || !has_value(&owner, key)) return;
    owner.value_or_self(key).fail(fmt::format("'{}' applies only to a direct device", key),
                                  "Add 'access: direct' or 'access: [nnapi, direct]', or remove the key.");
  };
  require_direct(node, "framework_latency");
  require_direct(node, "delegate_library");
  // A library that comes from the profile is dropped without an error if the device is not direct.
  if (!draft.access.direct) draft.delegate_library.clear();
  if (const Node* supports = node.find("supports")) require_direct(*supports, "rules");
  apply_framework_latency(draft.framework_latency_changes, draft);
  return std::move(static_cast<DeviceSpec&>(draft));
}

ValueSchema DeviceSection::schema() { return Section<kDeviceKeys>::schema(); }

void CpuSection::read(std::span<const SharedNode> phone_files, const Node* node, Scenario& scenario) {
  const DeviceSpec usual = default_cpu_spec();
  DeviceDraft draft{usual};
  scenario.cpu_origin = choose_cpu_origin(phone_files, node, scenario.devices);
  if (scenario.cpu_origin == CpuOrigin::kPhone) {
    read_device_keys(*parse_builtin_profile(*find_builtin_profile(kPhoneCpuProfile)), draft);
    draft.profile = kPhoneCpuProfile;
  }
  for (const SharedNode& file : phone_files) {
    if (has_value(file.get(), "cpu")) read_cpu_layer(*file->find("cpu"), draft);
  }
  if (node != nullptr) {
    read_cpu_layer(*node, draft);
    draft.changes_latency = has_value(node, "latency") || has_value(node, "framework_latency");
  }
  // A profile may also set driver keys. They do not apply to the CPU, so they are reset here.
  const std::vector<Node> framework_changes = std::move(draft.framework_latency_changes);
  DeviceSpec& cpu = scenario.cpu = std::move(static_cast<DeviceSpec&>(draft));
  cpu.name = usual.name;
  cpu.version = usual.version;
  cpu.type = usual.type;
  cpu.feature_level = usual.feature_level;
  cpu.access = usual.access;
  cpu.supports = usual.supports;
  cpu.honours_deadlines = usual.honours_deadlines;
  cpu.caching = usual.caching;
  cpu.extensions = usual.extensions;
  if (!cpu.latency.compute.fallback) cpu.latency.compute.fallback = kDefaultCpuRate;
  apply_framework_latency(framework_changes, cpu);
}

ValueSchema CpuSection::schema() { return Section<kHardwareKeys>::schema(); }

Profile read_profile(const Node& document, std::string name) {
  DeviceDraft draft;
  Section<kDeviceKeys>::read_into(document, draft);
  return {std::move(name), draft.type, std::move(draft.description), std::move(draft.source)};
}

DeviceNames::DeviceNames() { names_.add(std::string(kCpuDeviceName), Node()); }

void DeviceNames::add(const std::string& name, const Node& origin) {
  if (name == kCpuDeviceName)
    origin.fail("nnapi-reference is the CPU, which is always there",
                "Describe it under the top-level key 'cpu'.");
  if (name == "interpreter")
    origin.fail("reports use the name 'interpreter' for the runtime itself", "Choose another name.");
  // `names_` also holds the CPU, which does not count towards the limit.
  if (names_.size() > kMaxDevices)
    origin.fail(fmt::format("there are more than {} devices", kMaxDevices),
                "Use fewer, with more slots each.");
  names_.add(name, origin);
}

const std::string& DeviceNames::resolve(const Node& reference) const {
  const bool means_cpu = equal_ignoring_case(reference.text, "cpu") && !names_.find(reference.text);
  return names_.name(means_cpu ? 0 : names_.at(reference));
}

std::vector<std::string> DeviceNames::resolve_list(const Node& references) const {
  std::vector<std::string> names;
  for (const Node* reference : references.as_list()) {
    const std::string& name = resolve(*reference);
    if (std::ranges::find(names, name) != names.end())
      reference->fail(in_quotes(name) + " is listed twice", "Name each device once.");
    names.push_back(name);
  }
  return names;
}

}  // namespace nnemu::reader
