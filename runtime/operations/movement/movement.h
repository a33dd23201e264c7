#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the operations that only copy elements. Each `decode` holds them to the input's shape.
namespace nnemu::ops {

// TRANSPOSE.
struct TransposeParameters {
  std::vector<std::size_t> permutation;  // The input axis for each output axis.

  static Result<TransposeParameters> decode(const OperationView& operation);
};

// CONCATENATION, PACK, SPLIT, GATHER, REVERSE and CHANNEL_SHUFFLE, which work along one axis.
struct MovementAxis {
  std::size_t axis = 0;

  static Result<MovementAxis> decode(const OperationView& operation);
};

// SLICE and STRIDED_SLICE.
struct SliceParameters {
  struct Range {
    std::int64_t begin = 0;  // Within the axis, unless the count is 0.
    std::uint32_t count = 0;
    std::int32_t step = 1;
    bool dropped = false;  // The axis, of length 1, is not in the output's shape.
  };
  std::vector<Range> ranges;  // One for each input axis.

  static Result<SliceParameters> decode(const OperationView& operation);
};

// What is added at the two ends of an axis.
struct PadWidths {
  std::uint32_t before = 0;
  std::uint32_t after = 0;
};

// PAD, PAD_V2 and MIRROR_PAD.
struct PadParameters {
  enum class Mode {
    kConstant,
    kReflect,    // Mirrored about the edge element: c b | a b c.
    kSymmetric,  // Mirrored about the edge: b a | a b c.
  };
  Mode mode = Mode::kConstant;
  std::vector<PadWidths> widths;  // One for each axis.

  static Result<PadParameters> decode(const OperationView& operation);
};

// The rows of an [n, 2] input, none of which may be negative.
Result<std::vector<PadWidths>> decode_pad_widths(const OperationView& operation, std::size_t index,
                                                 std::size_t rows);

// SPACE_TO_DEPTH, DEPTH_TO_SPACE, SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND.
struct BlockParameters {
  std::uint32_t height = 1;
  std::uint32_t width = 1;
  PadWidths rows;  // Only SPACE_TO_BATCH_ND pads.
  PadWidths columns;
  bool nchw = false;

  static Result<BlockParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
