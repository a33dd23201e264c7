#pragma once

#include "emulator/models/tflite/lowerings/node.h"

// The options that NNAPI takes as codes.
namespace nnemu::tflite {

// NNAPI's padding scheme.
inline std::int32_t scheme_of(fb::Padding padding) { return padding == fb::Padding::SAME ? 1 : 2; }

// The part of an activation that an NNAPI operation can apply itself.
std::int32_t fused_code(fb::Activation activation);
// Applies the part that it cannot.
Value after_fused(Emitter& graph, const Value& x, fb::Activation activation);
// Applies all of it.
Value activate(Emitter& graph, const Value& x, fb::Activation activation);

}  // namespace nnemu::tflite
