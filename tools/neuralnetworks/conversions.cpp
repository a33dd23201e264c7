#include "tools/neuralnetworks/conversions.h"

#include <algorithm>

#include "tools/neuralnetworks/calls.h"

namespace nnemu::c_api {

Duration to_duration(std::uint64_t nanoseconds) {
  return Duration(std::min<std::uint64_t>(nanoseconds, Duration::max().count()));
}

std::int64_t to_api_level(FeatureLevel level) {
  const FeatureLevel known = std::min(level, kRuntimeFeatureLevel);
  const auto above = [known](FeatureLevel base) { return static_cast<int>(known) - static_cast<int>(base); };
  // The C API's constants are consecutive from level 1 to level 5, and again from level 6, with a gap
  // between.
  return known < FeatureLevel::k6 ? ANEURALNETWORKS_FEATURE_LEVEL_1 + above(FeatureLevel::k1)
                                  : ANEURALNETWORKS_FEATURE_LEVEL_6 + above(FeatureLevel::k6);
}

Result<OperandType> to_operand_type(const ANeuralNetworksOperandType& type) {
  if ((type.dimensions == nullptr) != (type.dimensionCount == 0)) {
    return bad_data("a type's dimensions must be null exactly when their count is 0");
  }
  return OperandType{.code = static_cast<OperandCode>(type.type),
                     .dimensions = Dimensions(type.dimensions, type.dimensions + type.dimensionCount),
                     .scale = type.scale,
                     .zero_point = type.zeroPoint};
}

Result<ExtensionAttribute> to_attribute(const char* extension, std::uint16_t code, const void* data,
                                        std::size_t length) {
  NNEMU_TRY(require_non_null(extension));
  NNEMU_TRY(require_non_null_unless_empty(data, length));
  const std::span<const std::byte> value = to_bytes(data, length);
  return ExtensionAttribute{extension, code, {value.begin(), value.end()}};
}

Result<Connection*> to_connection(Runtime& runtime, const ANeuralNetworksDevice* device) {
  NNEMU_TRY(require_non_null(device));
  for (Connection* listed : runtime.devices()) {
    if (static_cast<const void*>(listed) == device) return listed;
  }
  return bad_data("the device pointer did not come from ANeuralNetworks_getDevice");
}

Result<std::vector<Connection*>> to_connections(Runtime& runtime,
                                                std::span<const ANeuralNetworksDevice* const> devices) {
  std::vector<Connection*> connections;
  for (const ANeuralNetworksDevice* device : devices) {
    NNEMU_TRY_VALUE(connection, to_connection(runtime, device));
    connections.push_back(connection);
  }
  NNEMU_TRY(check_device_list(connections));
  return connections;
}

}  // namespace nnemu::c_api
