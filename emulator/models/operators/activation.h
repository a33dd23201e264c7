#pragma once

#include <cstdint>

// An activation function that is fused into another operator.
namespace nnemu::source {

class Emitter;
struct Value;

// The values are those of TFLite's files and of NNAPI's recurrent operations.
enum class Activation : std::uint8_t { kNone, kRelu, kRelu1, kRelu6, kTanh, kSignBit };

// Returns the fused activation code to pass to an NNAPI operation. NNAPI cannot fuse tanh, so kTanh gives 0,
// which means none.
std::int32_t fused_code(Activation activation);
// Completes an activation on the result of an operation that was given fused_code(). It applies tanh for
// kTanh, and otherwise returns `x`.
Value after_fused(Emitter& emitter, const Value& x, Activation activation);
// Applies the whole activation.
Value activate(Emitter& emitter, const Value& x, Activation activation);

}  // namespace nnemu::source
