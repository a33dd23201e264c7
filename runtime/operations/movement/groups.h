#pragma once

#include "runtime/operations/definition.h"

// Helpers that the definitions of the data movement operations share.
namespace nnemu::ops::movement {

// Operations that were introduced in feature level 2 accept no int32 tensors, and a rank of at most 4.
inline std::vector<MainType> level2_types() { return {{kF32, 2}, {kQU, 2}, {kF16, 3}, {kQS, 4}}; }
inline constexpr std::uint8_t kMaxRank = 4;

inline std::vector<MainType> level3_types() { return {{kF32, 3}, {kF16, 3}, {kI32, 3}, {kQU, 3}, {kQS, 4}}; }

inline std::vector<MainType> all_types_at(int level) {
  return {{kF32, level}, {kF16, level}, {kI32, level}, {kQU, level}, {kQS, level}};
}

// Gives `output` a shape, and the quantisation of the input whose elements it copies.
Status take_elements(const OperandView& input, Dimensions shape, OperandType& output);

// Returns BAD_DATA unless the input at `index` is declared with the same quantisation as the output.
Status check_same_quantization(const OperationView& operation, std::size_t index);
// Returns BAD_DATA unless input 0 and the output have the same quantisation and, if it is known, rank.
Status check_output_like_input(const OperationView& operation);

// Returns level 3 for a non-zero zero point, because older drivers pad quantised tensors with a stored 0.
FeatureLevel zero_padding_level(const OperationView& operation);

void add_reshaping(Definitions& all);
void add_reordering(Definitions& all);
void add_joining(Definitions& all);
void add_slicing(Definitions& all);
void add_padding(Definitions& all);
void add_blocks(Definitions& all);
void add_lookups(Definitions& all);

}  // namespace nnemu::ops::movement
