#include "emulator/host/support_query.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "emulator/frameworks/placement.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "runtime/device/connection.h"

namespace nnemu {
namespace {

using Reason = frameworks::Rejection::Reason;

Reason reason_for(Refusal::Rule rule) {
  if (rule == Refusal::Rule::kFeatureLevel) return Reason::kFeatureLevel;
  if (rule == Refusal::Rule::kExcept) return Reason::kException;
  return rule == Refusal::Rule::kReferenced ? Reason::kRule : Reason::kOperator;
}

// A driver's failure is not the reason for an operation that it would have rejected anyway.
NodeRejection describe_denial(const std::string& device, const std::optional<Refusal>& refusal,
                              const Status& failure) {
  const auto rejection = [&](Reason reason, std::string_view detail) {
    return NodeRejection{device, std::string(name_of(reason)), std::string(detail)};
  };
  if (refusal) return rejection(reason_for(refusal->rule), refusal->reason);
  return failure.ok() ? rejection(Reason::kDriver, "its driver did not accept it")
                      : rejection(Reason::kNoAnswer, failure.message());
}

SupportDenied describe_query(const Scenario& scenario, const Model& model, const std::vector<bool>& supported,
                             const std::vector<Connection*>& devices, const std::vector<Status>& failures) {
  std::vector<IndexedVector<OperationIndex, std::optional<Refusal>>> by_device;
  by_device.reserve(devices.size());
  for (const Connection* device : devices)
    by_device.push_back(refusals(scenario.device(device->index()), model));
  SupportDenied event{static_cast<std::uint32_t>(supported.size())};
  for (const OperationIndex index : model.operations.indices()) {
    const Operation& operation = model.operations[index];
    if (supported[operation.number]) continue;
    CpuNodeReport node{operation.number, std::string(kind_of(operation))};
    for (std::size_t at = 0; at < devices.size(); ++at)
      node.reasons.push_back(describe_denial(devices[at]->name(), by_device[at][index], failures[at]));
    event.unsupported.push_back(std::move(node));
  }
  std::ranges::sort(event.unsupported, {}, &CpuNodeReport::node);
  return event;
}

}  // namespace

Task<Result<std::vector<bool>>> query_support(World& world, SharedModel model,
                                              std::vector<Connection*> devices) {
  std::vector<bool> supported(model->operations.size());
  std::vector<Status> failures(devices.size());
  // Each device is asked by itself, so that a failure can be attributed to it.
  for (std::size_t at = 0; at < devices.size(); ++at) {
    const std::vector<Connection*> device{devices[at]};
    const std::vector<bool> answer =
        co_await world.runtime().supported_operations(model, device, &failures[at]);
    for (std::size_t number = 0; number < answer.size(); ++number)
      supported[number] = supported[number] || answer[number];
  }
  if (world.events().has_readers<SupportDenied>() && std::ranges::count(supported, false) > 0)
    world.events().send(describe_query(world.scenario(), *model, supported, devices, failures));
  co_return supported;
}

}  // namespace nnemu
