#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/frameworks/support/operator_spellings.h"
#include "emulator/scenario/operation_pattern.h"
#include "runtime/model/operand_type.h"

// Matches patterns against operators. It reads only OperatorFacts, so it serves source nodes and NNAPI
// operations alike.
namespace nnemu::frameworks {

// What a pattern can ask about one operator. It refers to the graph or model that it was taken from.
struct OperatorFacts {
  struct Tensor {
    std::string_view name;
    // If `has_unknown_shape` is true, each unknown dimension is 0.
    Dimensions shape;
    double bytes = 0;
    bool has_unknown_shape = false;
    std::optional<std::size_t> operand;  // The number by which messages name an NNAPI operand without a name.
  };
  struct Reader {
    OperatorSpellings name;
    std::string description;
  };

  OperatorSpellings name;
  std::optional<OperandCode> type;  // The type of the first input, if a pattern can name it.
  std::string_view type_name;
  std::int32_t version = 1;
  // The operator's number in its model, which a pattern's `numbers` refers to.
  std::uint32_t number = 0;

  std::vector<Tensor> tensors;      // Small parameter tensors, such as axes and paddings, are left out.
  std::vector<Tensor> activations;  // The first input and the first output.
  // A negative axis counts from the end.
  std::int32_t channel_axis = -1;
  // These have one entry for each spatial axis, and none if the operator has no window.
  Dimensions kernel;
  Dimensions strides;
  Dimensions dilations;
  std::vector<std::pair<std::string_view, double>> parameters;
  std::vector<Reader> readers;  // The operators that read its outputs.
};

// Returns false if the operator's name, type, version or number rules out a match. It reads no other facts,
// so a caller need collect those only if it returns true.
bool may_match(const OperationPattern& pattern, const OperatorFacts& facts);

// Returns true if the operator matches. It then appends each value and its limit to `evidence`, such as
// "tensor 'x' has rank 5 (> 4)". Nothing is appended if the pattern only names operators.
bool matches(const OperationPattern& pattern, const OperatorFacts& facts, std::string* evidence = nullptr);

}  // namespace nnemu::frameworks
