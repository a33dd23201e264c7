#pragma once

#include <string>
#include <vector>

#include "emulator/scenario/device_spec.h"
#include "runtime/model/model.h"

// Decides which operations a device reports as supported. Failures to compile or run them are modelled by
// faults.
namespace nnemu {

// The reason why a device does not support an operation.
struct Refusal {
  enum class Rule {
    kNoDeviceForm,  // It is a custom operator, an internal operation or an OEM operation.
    kFeatureLevel,
    kExtension,   // The device does not declare the operation's extension.
    kOperations,  // It is not in `supports.operations`.
    kExcept,      // It matches `supports.except[pattern]`.
    kReferenced,  // It is an IF or WHILE whose models contain an unsupported operation.
  };
  Rule rule = Rule::kOperations;
  std::size_t pattern = 0;
  std::string reason;  // Gives the value and the limit, as in "it needs feature level 4, and npu has 3".
};

// Returns, for each operation, the first rule that makes it unsupported, if there is one.
IndexedVector<OperationIndex, std::optional<Refusal>> refusals(const DeviceSpec& device, const Model& model);

// Returns whether each operation is supported. This is faster than refusals(), because it formats no reasons.
std::vector<bool> supported_by(const DeviceSpec& device, const Model& model);

// Returns the time that the device declares for an extension operation of the model, or null if it declares
// none.
const Distribution* find_extension_operation(const DeviceSpec& device, const Model& model,
                                             OperationCode code);

}  // namespace nnemu
