#pragma once

#include <cstdint>

// An activation function that is fused into another operator.
namespace nnemu::source {

class Emitter;
struct Value;

// The values are those of TFLite's files and of NNAPI's recurrent operations.
enum class Activation : std::uint8_t { kNone, kRelu, kRelu1, kRelu6, kTanh, kSignBit };

// Returns NNAPI's code for the part of an activation that an operation can apply itself.
std::int32_t fused_code(Activation activation);
// Applies the part that the operation could not.
Value after_fused(Emitter& emitter, const Value& x, Activation activation);
// Applies the whole activation.
Value activate(Emitter& emitter, const Value& x, Activation activation);

}  // namespace nnemu::source
