#pragma once

#include <span>
#include <vector>

#include "android/NeuralNetworksTypes.h"
#include "runtime/runtime.h"

// These functions convert between the C API's values and the runtime's.
namespace nnemu::c_api {

// Clamps to the longest duration that the clock can represent.
Duration to_duration(std::uint64_t nanoseconds);
std::int64_t to_api_level(FeatureLevel level);

// Converts a negative index to one that is too large to be valid.
inline std::uint32_t to_index(std::int32_t index) { return static_cast<std::uint32_t>(index); }

Result<OperandType> to_operand_type(const ANeuralNetworksOperandType& type);
Result<ExtensionAttribute> to_attribute(const char* extension, std::uint16_t code, const void* data,
                                        std::size_t length);

inline std::span<const std::byte> to_bytes(const void* data, std::size_t length) {
  return {static_cast<const std::byte*>(data), length};
}

// Returns BAD_DATA for a pointer that is not one of this runtime's devices.
Result<Connection*> to_connection(Runtime& runtime, const ANeuralNetworksDevice* device);
// Converts each device, and also validates the list as a whole.
Result<std::vector<Connection*>> to_connections(Runtime& runtime,
                                                std::span<const ANeuralNetworksDevice* const> devices);

}  // namespace nnemu::c_api
