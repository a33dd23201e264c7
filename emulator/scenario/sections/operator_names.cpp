#include "emulator/scenario/sections/operator_names.h"

#include <algorithm>
#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/models/loaded_model.h"
#include "emulator/models/operator_names.h"
#include "emulator/scenario/syntax/keys.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

class OperatorNameCheck {
 public:
  explicit OperatorNameCheck(const Scenario& scenario) : scenario_(scenario) {}

  void check_device(const DeviceSpec& device) {
    if (device.supports.operations) check(*device.supports.operations, device);
    check(device.supports.also, device);
    for (const OperationPattern& pattern : device.supports.except) check(pattern, device);
    check(device.latency, device);
    if (device.framework_latency) check(*device.framework_latency, device);
    for (const FaultSpec& fault : scenario_.faults) {
      if (fault.device != device.name) continue;
      if (fault.trigger.matching) check(*fault.trigger.matching, device);
      if (fault.target) check(*fault.target, device);
    }
  }

 private:
  void check(const Latency& latency, const DeviceSpec& device) {
    for (const auto& [name, time] : latency.operations) check(name, device);
    for (const auto& [name, rates] : latency.operator_rates) check(name, device);
  }

  void check(const OperationPattern& pattern, const DeviceSpec& device) {
    check(pattern.operations, device);
    check(pattern.feeds, device);
  }

  void check(const std::vector<OperatorName>& names, const DeviceSpec& device) {
    for (const OperatorName& name : names) check(name, device);
  }

  void check(const OperatorName& name, const DeviceSpec& device) {
    const OperatorName::Mention* mention = name.mention();
    if (name.code() || mention == nullptr) return;
    const auto is_same = [&](std::string_view known) { return equal_ignoring_case(known, name.text()); };
    const bool is_operator = name.is_marked_custom() || std::ranges::any_of(file_operators(), is_same);
    if (is_operator && device.access.direct) return;

    std::vector<std::string_view> known = OperationName::words();
    if (is_operator) {
      const std::optional<std::string_view> nearest = nearest_word(name.text(), known);
      throw InputError(mention->where,
                       fmt::format("{} is an operator of model files, but {} only sees NNAPI's operations",
                                   in_quotes(name.text()), printable(device.name)),
                       fmt::format("Name an NNAPI operation{}, or give the device 'access: direct'.",
                                   nearest ? fmt::format(", such as {}", *nearest) : ""));
    }
    std::string advice;
    if (device.access.direct) {
      known.insert(known.begin(), file_operators().begin(), file_operators().end());
      advice = fmt::format(" For a custom operator that none of the scenario's models has, write {}NAME.",
                           OperatorName::kCustomPrefix);
    }
    throw InputError(mention->where,
                     fmt::format("{} is not known in {}", in_quotes(name.text()), mention->key),
                     suggest(name.text(), known) + advice);
  }

  // Returns the operators that nnemu knows by name, and those of the scenario's models.
  const std::vector<std::string_view>& file_operators() {
    if (!file_operators_.empty()) return file_operators_;
    std::set<std::string_view> in_models;
    const auto add = [&](const LoadedModel* model) {
      if (model == nullptr || !model->graph) return;
      for (const source::Subgraph& subgraph : model->graph->subgraphs) {
        for (const source::Node& node : subgraph.nodes) in_models.insert(node.operator_name);
      }
    };
    for (const auto& [name, model] : scenario_.models) add(model.get());
    for (const StreamSpec& stream : scenario_.workload) add(stream.model.get());
    const std::span<const std::string_view> known = source::known_operator_names();
    file_operators_.assign(known.begin(), known.end());
    file_operators_.insert(file_operators_.end(), in_models.begin(), in_models.end());
    return file_operators_;
  }

  const Scenario& scenario_;
  std::vector<std::string_view> file_operators_;
};

}  // namespace

OperatorName OperatorNameSyntax::read(const Node& node) {
  if (!node.is_scalar()) return OperationName::read(node);
  return {Name::read(node),
          std::make_shared<const OperatorName::Mention>(OperatorName::Mention{node.where(), node.subject()})};
}

ValueSchema OperatorNameSyntax::schema() { return Either<OperationName, Name>::schema(); }

void check_operator_names(const Scenario& scenario) {
  OperatorNameCheck check(scenario);
  for (const DeviceSpec& device : scenario.devices) check.check_device(device);
  check.check_device(scenario.cpu);
}

}  // namespace nnemu::reader
