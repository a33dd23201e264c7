#pragma once

#include "runtime/operations/definition.h"

// Helpers that the definitions of the detection operations share.
namespace nnemu::ops::detection {

// Makes a slot for a tensor of coordinates, given its name.
using CoordinateSlot = Slot (*)(std::string_view name);

// Returns the float signature of an operation, whose coordinates have the main type, and its 8-bit signature,
// whose coordinates have 16 bits.
std::vector<Signature> float_and_quantized(Signature (*make)(CoordinateSlot coordinates));

// Checks that the input has that shape and, if it is quantised, the fixed scale of coordinates.
Status require_coordinates(const OperationView& operation, std::size_t index, const Dimensions& shape);
// Gives an output of coordinates its shape and, if it is quantised, the fixed scale of coordinates.
void set_coordinates(OperandType& output, Dimensions shape);

void add_boxes(Definitions& all);
void add_regions(Definitions& all);

}  // namespace nnemu::ops::detection
