#pragma once

#include "runtime/operations/definition.h"

// What the files of this family share.
namespace nnemu::ops::detection {

// Makes a slot for a tensor of coordinates, given its name.
using CoordinateSlot = Slot (*)(std::string_view name);

// The float form of an operation, whose coordinates have the main type, and the 8-bit one, with 16 bits.
std::vector<Signature> float_and_quantized(Signature (*make)(CoordinateSlot coordinates));

// The input has that shape, and the fixed quantisation of coordinates if it is quantised.
Status require_coordinates(const OperationView& operation, std::size_t index, const Dimensions& shape);
void set_coordinates(OperandType& output, Dimensions shape);

void add_boxes(Definitions& all);
void add_regions(Definitions& all);

}  // namespace nnemu::ops::detection
