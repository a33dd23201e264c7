#pragma once

#include <string>
#include <vector>

#include "emulator/scenario/device_spec.h"
#include "runtime/model/model.h"

// Which operations a device claims. Whether it can then compile and run them is a matter for faults.
namespace nnemu {

// Why a device refuses an operation.
struct Refusal {
  enum class Rule {
    kNoDeviceForm,  // A foreign or OEM operation.
    kFeatureLevel,
    kExtension,   // The device does not declare it.
    kOperations,  // It is not in `supports.operations`.
    kExcept,      // It matches `supports.except[pattern]`.
    kReferenced,  // It is an IF or WHILE, and an operation of its models is refused.
  };
  Rule rule = Rule::kOperations;
  std::size_t pattern = 0;
  std::string reason;  // With the value and the limit: "it needs feature level 4, and npu has 3".
};

// For each operation, the first rule that refuses it, if any does.
IndexedVector<OperationIndex, std::optional<Refusal>> refusals(const DeviceSpec& device, const Model& model);

// The same without the reasons, which is faster.
std::vector<bool> supported_by(const DeviceSpec& device, const Model& model);

// The time that the device declares for an extension operation of the model. Null if it declares none.
const Distribution* find_extension_operation(const DeviceSpec& device, const Model& model,
                                             OperationCode code);

}  // namespace nnemu
