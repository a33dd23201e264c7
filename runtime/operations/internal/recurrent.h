#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Recurrent layers, with the layout and the order of gates that ONNX uses. codes.h explains the notation.
namespace nnemu::ops::internal {

enum class RecurrentCell : std::uint8_t {
  kSimple,  // One gate, and one activation.
  kGru,     // The update, reset and hidden gates, and two activations.
  // Like kGru, but the reset gate applies after the recurrent weights and their bias.
  kGruResetAfterLinear,
  kLstm,         // The input, output, forget and cell gates, and three activations.
  kLstmCoupled,  // Like kLstm, but the forget gate is 1 minus the input gate.
  kLast = kLstmCoupled,
};

enum class Direction : std::uint8_t { kForward, kReverse, kBoth, kLast = kBoth };

// input [time, batch, features], weights [directions, gates * units, features],
// recurrent_weights [directions, gates * units, units], bias? [directions, 2 * gates * units],
// lengths? [batch], hidden? [directions, batch, units], cell? [directions, batch, units],
// peepholes? [directions, 3 * units], RecurrentCell, Direction, clip = 0.0, activations[]?, alphas?, betas?
// -> output [time, directions, batch, units], last_hidden, last_cell?
// A `clip` above 0 limits the inputs of the gates. `activations` lists each direction's UnaryFunctions, and
// the float32 `alphas` and `betas` have an entry for each. They default to the logistic function for the
// gates and to tanh elsewhere.
inline constexpr OperationCode kRecurrent = code_in(Family::kRecurrent, 0);

}  // namespace nnemu::ops::internal
