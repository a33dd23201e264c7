#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/core/index.h"
#include "runtime/model/constant.h"
#include "runtime/model/feature_level.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

namespace nnemu {

enum class OperandIndex : std::uint32_t {};
// A position in the sorted order, in which every operand is written before it is read.
enum class OperationIndex : std::uint32_t {};

enum class Lifetime : std::uint8_t { kTemporary, kInput, kOutput, kConstant, kOmitted, kModel };

// True if an operation writes it.
constexpr bool is_computed(Lifetime lifetime) {
  return lifetime == Lifetime::kTemporary || lifetime == Lifetime::kOutput;
}

struct Model;
using SharedModel = std::shared_ptr<const Model>;

struct Operand {
  OperandType type;
  Lifetime lifetime = Lifetime::kTemporary;
  bool in_memory = false;                 // The constant lives in a memory object.
  bool in_hardware_buffer = false;        // That memory is of a kind which old drivers do not know.
  std::shared_ptr<const Constant> value;  // Null for a constant whose memory cannot be mapped.
  SharedModel model;                      // What an operand of type MODEL refers to.
  std::string name;                       // From a model file or a scenario; may be empty.
};

struct Operation {
  OperationCode code = OperationCode::kAdd;
  std::vector<OperandIndex> inputs;
  std::vector<OperandIndex> outputs;
  std::uint32_t number = 0;               // As the client added it. It survives sorting and partitioning.
  FeatureLevel level = FeatureLevel::k1;  // What a driver needs to be offered this operation.
  std::string name;                       // The operator in the model file that it came from; may be empty.
};

struct ExtensionPrefix {
  std::string name;
  std::uint16_t prefix = 0;
};

// A finished model: valid, sorted and never changed again. ModelBuilder and Graph make one.
struct Model {
  IndexedVector<OperandIndex, Operand> operands;
  IndexedVector<OperationIndex, Operation> operations;
  std::vector<OperandIndex> inputs;
  std::vector<OperandIndex> outputs;
  bool relaxed = false;  // float32 may be computed as float16.
  std::vector<ExtensionPrefix> extensions;
};

// For messages: "a model input", "a constant".
std::string_view describe(Lifetime lifetime);
// For messages: "operand 3", or "tensor 'logits'" if it has a name.
std::string describe(const Model& model, OperandIndex index);
// For messages: "operation 7 (CONV_2D)", with its name if it has one.
std::string describe(const Model& model, OperationIndex index);
std::string describe(const Operation& operation);
// The same, followed by the names of the first few inputs that have one: "... of 'image', 'weights'".
std::string describe_with_inputs(const Operation& operation,
                                 const IndexedVector<OperandIndex, Operand>& operands);

}  // namespace nnemu
