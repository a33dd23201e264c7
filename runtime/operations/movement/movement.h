#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

// The parameters of the operations that only copy elements. Each `decode` validates them against the input's
// shape.
namespace nnemu::ops {

// The parameters of TRANSPOSE.
struct TransposeParameters {
  std::vector<std::size_t> permutation;  // It gives the input axis for each output axis.

  static Result<TransposeParameters> decode(const OperationView& operation);
};

// The axis of CONCATENATION, PACK, SPLIT, GATHER, REVERSE or CHANNEL_SHUFFLE.
struct MovementAxis {
  std::size_t axis = 0;

  static Result<MovementAxis> decode(const OperationView& operation);
};

// The parameters of SLICE and STRIDED_SLICE.
struct SliceParameters {
  struct Range {
    std::int64_t begin = 0;  // It is a valid index unless `count` is 0.
    std::uint32_t count = 0;
    std::int32_t step = 1;
    bool dropped = false;  // The axis has length 1 and is removed from the output's shape.
  };
  std::vector<Range> ranges;  // It has one entry for each input axis.

  static Result<SliceParameters> decode(const OperationView& operation);
};

// The number of elements that padding adds at each end of an axis.
struct PadWidths {
  std::uint32_t before = 0;
  std::uint32_t after = 0;
};

// The parameters of PAD, PAD_V2 and MIRROR_PAD.
struct PadParameters {
  enum class Mode {
    kConstant,
    kReflect,    // Mirrors without repeating the edge element: c b | a b c.
    kSymmetric,  // Mirrors and repeats the edge element: b a | a b c.
  };
  Mode mode = Mode::kConstant;
  std::vector<PadWidths> widths;  // It has one entry for each axis.

  static Result<PadParameters> decode(const OperationView& operation);
};

// Decodes a [rows, 2] input of padding widths, none of which may be negative.
Result<std::vector<PadWidths>> decode_pad_widths(const OperationView& operation, std::size_t index,
                                                 std::size_t rows);

// The parameters of SPACE_TO_DEPTH, DEPTH_TO_SPACE, SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND.
struct BlockParameters {
  // These are the height and width of one block.
  std::uint32_t height = 1;
  std::uint32_t width = 1;
  PadWidths rows;  // Only SPACE_TO_BATCH_ND has padding.
  PadWidths columns;
  bool nchw = false;

  static Result<BlockParameters> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
