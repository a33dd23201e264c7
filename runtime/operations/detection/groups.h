#pragma once

#include <array>

#include "runtime/operations/definition.h"

// What the files of this family share.
namespace nnemu::ops::detection {

// Makes a slot for a tensor of coordinates, given its name.
using CoordinateSlot = Slot (*)(std::string_view name);

// The float and the 8-bit form of an operation. Coordinates have the main type in one, and 16 bits in the
// other.
std::vector<Signature> float_and_quantized(Signature (*make)(CoordinateSlot coordinates));

// The input has that shape, and the fixed quantisation of coordinates if it is quantised.
Status require_coordinates(const OperationView& operation, std::size_t index, const Dimensions& shape);
void set_coordinates(OperandType& output, Dimensions shape);

// The batch, height, width and channels of an image of rank 4.
std::array<std::uint32_t, 4> image_sizes(const OperandView& image, bool nchw);
Dimensions image_shape(const std::array<std::uint32_t, 4>& sizes, bool nchw);

void add_boxes(Definitions& all);
void add_regions(Definitions& all);

}  // namespace nnemu::ops::detection
