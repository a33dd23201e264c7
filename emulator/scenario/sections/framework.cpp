#include "emulator/scenario/sections/framework.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "emulator/base/text.h"
#include "emulator/models/loaded_model.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

struct DelegateDraft : DelegateSpec {
  const Node* device_name = nullptr;
  const Node* accelerator_name = nullptr;
};

constexpr Key<DelegateDraft> kDelegateKeys[] = {
    key<&DelegateDraft::device_name, Deferred<Name>>("device", "A direct device's name, or nnapi.")
        .required(),
    key<&DelegateSpec::max_partitions, Integer<0, 1'000'000>>(
        "max_partitions", "The delegate keeps this many of its largest partitions. 0 means no limit."),
    key<&DelegateSpec::min_nodes, Integer<0, 1'000'000>>("min_nodes",
                                                         "The delegate drops partitions with fewer nodes."),
    key<&DelegateDraft::accelerator_name, Deferred<Name>>(
        "accelerator", "The only device that the NNAPI delegate uses. By default it uses every driver."),
    key<&DelegateSpec::cpu_disabled, Flag>(
        "cpu_disabled", "Whether ONNX Runtime's NNAPI provider keeps NNAPI from using its own CPU device."),
};

// A key that only an application which calls NNAPI itself can use.
struct NnapiOnlyKey {
  std::string_view name;
  std::string_view instead;              // Says what a framework's stream does instead.
  std::string_view harmless_value = {};  // A value that describes what a framework does anyway.
};

constexpr NnapiOnlyKey kNnapiOnlyKeys[] = {
    {"devices", "Use 'delegates', as in delegates: [{device: nnapi, accelerator: NAME}]"},
    {"mode", "Remove it, since the framework chooses how to call NNAPI", "sync"},
    {"memory", "Remove it, since the framework keeps its tensors on the host", "host"},
    {"max_in_flight", "Remove it, since an interpreter runs one execution at a time", "1"},
    {"timeout", "Use 'deadline' to count slow executions as late"},
    {"loop_timeout", "Remove it"},
};

const Node* value_of(const Node* mapping, std::string_view key) {
  const Node* value = mapping != nullptr ? mapping->find(key) : nullptr;
  return value != nullptr && !value->is_null() ? value : nullptr;
}

const Node* error_devices_of(const Node& stream) {
  return value_of(value_of(&stream, "on_error"), "devices");
}

bool uses_nnapi_keys(const Node& stream) {
  const auto is_used = [&](const NnapiOnlyKey& key) { return value_of(&stream, key.name) != nullptr; };
  return std::ranges::any_of(kNnapiOnlyKeys, is_used) || error_devices_of(stream) != nullptr;
}

void reject_nnapi_keys(const Node& stream, Framework framework) {
  const auto fail = [&](const Node& value, std::string_view key, std::string_view instead) {
    value.fail(fmt::format("'{}' is for a stream that calls NNAPI itself, and this one calls {}", key,
                           name_of(framework)),
               fmt::format("{}. Or write framework: nnapi, with no 'delegates'.", instead));
  };
  for (const NnapiOnlyKey& key : kNnapiOnlyKeys) {
    const Node* value = value_of(&stream, key.name);
    if (value != nullptr &&
        (key.harmless_value.empty() || !equal_ignoring_case(value->text, key.harmless_value)))
      fail(*value, key.name, key.instead);
  }
  if (const Node* value = error_devices_of(stream))
    fail(*value, "on_error.devices", "Use on_error.delegates");
}

bool has_drivers(const Scenario& scenario) {
  return std::ranges::any_of(scenario.devices, [](const DeviceSpec& device) { return device.access.nnapi; });
}

bool is_onnx(const LoadedModel& model) { return model.graph && model.graph->format == source::Format::kOnnx; }

Framework default_framework(const FrameworkKeys& keys, const LoadedModel& model,
                            const StreamContext& context) {
  const Framework own = is_onnx(model) ? Framework::kOnnxRuntime : Framework::kTflite;
  if (keys.delegates != nullptr) return own;
  if (uses_nnapi_keys(keys.stream) || context.configures_runtime) return Framework::kNnapi;
  const bool has_only_direct_devices = !context.scenario.devices.empty() && !has_drivers(context.scenario);
  // A model has a graph if it was read from a file, or converted to another precision.
  const bool is_file = model.graph && !(model.converted_to && model.graph->file.empty());
  return is_file || has_only_direct_devices ? own : Framework::kNnapi;
}

// Returns the device that a name refers to, which may be the CPU.
const DeviceSpec& device_named(const Node& reference, const StreamContext& context) {
  const std::vector<DeviceSpec>& devices = context.scenario.devices;
  const auto found = std::ranges::find(devices, context.devices.resolve(reference), &DeviceSpec::name);
  return found != devices.end() ? *found : context.scenario.cpu;
}

const DeviceSpec& nnapi_device_named(const Node& reference, const StreamContext& context) {
  const DeviceSpec& device = device_named(reference, context);
  if (!device.access.nnapi) {
    reference.fail(fmt::format("NNAPI does not see {}, which is a direct device", in_quotes(device.name)),
                   fmt::format("Write delegates: [{}], or give the device access: [nnapi, direct].",
                               printable(device.name)));
  }
  return device;
}

std::string direct_device_named(const Node& reference, const StreamContext& context) {
  const DeviceSpec& device = device_named(reference, context);
  if (&device == &context.scenario.cpu) {
    reference.fail("the CPU is not a delegate: the framework's own kernels run whatever no delegate takes",
                   "Remove it from the list. For the CPU alone, write delegates: [].");
  }
  if (!device.access.direct) {
    reference.fail(
        fmt::format("{} is an NNAPI driver, and has no delegate of its own", in_quotes(device.name)),
        fmt::format("Write {{device: nnapi, accelerator: {}}}, or give the device access: direct.",
                    printable(device.name)));
  }
  return device.name;
}

DelegateSpec read_delegate(const Node& node, const StreamContext& context) {
  DelegateDraft draft;
  draft.device_name = &node;
  if (!node.is_scalar()) Section<kDelegateKeys>::read_into(node, draft);
  if (draft.device_name == nullptr || node.is_null())
    node.fail("this delegate names no device", "Write a direct device's name, or nnapi.");
  draft.device = equal_ignoring_case(Name::read(*draft.device_name), kNnapiDelegateName)
                     ? std::string(kNnapiDelegateName)
                     : direct_device_named(*draft.device_name, context);
  if (const Node* accelerator = draft.accelerator_name) {
    if (!draft.is_nnapi())
      accelerator->fail("only the NNAPI delegate has an accelerator", "Remove it, or write device: nnapi.");
    draft.accelerator = nnapi_device_named(*accelerator, context).name;
  }
  if (draft.cpu_disabled && !draft.is_nnapi())
    node.value_or_self("cpu_disabled")
        .fail("only NNAPI has a CPU device to disable", "Remove it, or write device: nnapi.");
  return static_cast<const DelegateSpec&>(draft);
}

}  // namespace

Framework choose_framework(const FrameworkKeys& keys, const StreamSpec& stream,
                           const StreamContext& context) {
  const Framework framework = keys.framework != nullptr ? Choice<Framework>::read(*keys.framework)
                                                        : default_framework(keys, *stream.model, context);
  if (framework == Framework::kNnapi) {
    if (keys.delegates != nullptr) {
      keys.delegates->fail("a stream that calls NNAPI itself has no delegates",
                           "Remove 'framework', or use 'devices' to name NNAPI's devices.");
    }
    return framework;
  }
  if (keys.framework != nullptr && is_onnx(*stream.model) != (framework == Framework::kOnnxRuntime)) {
    keys.framework->fail(
        is_onnx(*stream.model) ? "TFLite cannot run an ONNX model" : "ONNX Runtime runs only .onnx files",
        "Remove 'framework', so that it follows the model.");
  }
  reject_nnapi_keys(keys.stream, framework);
  return framework;
}

std::vector<DelegateSpec> DelegateList::read(const Node& list, const StreamContext& context) {
  const std::vector<const Node*> items = list.as_list();
  if (items.size() > kMaxDelegates)
    list.fail(fmt::format("there are more than {} delegates", kMaxDelegates), "Use fewer.");
  std::vector<DelegateSpec> delegates;
  delegates.reserve(items.size());
  for (const Node* item : items) delegates.push_back(read_delegate(*item, context));
  return delegates;
}

ValueSchema DelegateList::schema() { return ListOf<Either<Name, Section<kDelegateKeys>>>::schema(); }

std::vector<DelegateSpec> default_delegates(const Scenario& scenario) {
  std::vector<DelegateSpec> delegates;
  for (const DeviceSpec& device : scenario.devices) {
    if (device.access.direct) delegates.push_back({device.name});
  }
  if (has_drivers(scenario)) delegates.push_back({std::string(kNnapiDelegateName)});
  return delegates;
}

std::vector<std::string> read_nnapi_devices(const Node& list, const StreamContext& context) {
  // This loop only checks the devices. It throws if NNAPI cannot see one of them.
  for (const Node* item : list.as_list()) nnapi_device_named(*item, context);
  return context.devices.resolve_list(list);
}

}  // namespace nnemu::reader
