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
// An operation's position in topological order, in which every operand is written before it is read.
enum class OperationIndex : std::uint32_t {};

enum class Lifetime : std::uint8_t { kTemporary, kInput, kOutput, kConstant, kOmitted, kModel };

// Returns true if an operation writes an operand of this lifetime.
constexpr bool is_computed(Lifetime lifetime) {
  return lifetime == Lifetime::kTemporary || lifetime == Lifetime::kOutput;
}

// The runtime only carries a callback. The CPU executor defines it, and calls it.
class Callback;

struct Model;
using SharedModel = std::shared_ptr<const Model>;

struct Operand {
  OperandType type;
  Lifetime lifetime = Lifetime::kTemporary;
  bool in_memory = false;                 // The constant lives in a memory object.
  bool in_hardware_buffer = false;        // That memory is a hardware buffer, which needs feature level 3.
  std::shared_ptr<const Constant> value;  // It is null for a constant whose memory cannot be mapped.
  SharedModel model;                      // The model that an operand of type MODEL refers to.
  std::string name;                       // It comes from a model file or a scenario, and may be empty.
};

struct Operation {
  OperationCode code = OperationCode::kAdd;
  std::vector<OperandIndex> inputs;
  std::vector<OperandIndex> outputs;
  // The position at which the client added it. Sorting and partitioning preserve this number.
  std::uint32_t number = 0;
  // The lowest feature level that a driver needs to be offered this operation.
  FeatureLevel level = FeatureLevel::k1;
  // The name of the model file's operator that it came from. It may be empty.
  std::string name;
  // It is set only for OperationCode::kCallback.
  std::shared_ptr<const Callback> callback;
  // True if a phone would not run this operation, and it is here only to compute values, as a change of
  // layout for the CPU kernels is. It runs on the device of the operation next to it, and takes no time.
  bool is_auxiliary = false;
};

struct ExtensionPrefix {
  std::string name;
  std::uint16_t prefix = 0;
};

// A finished model, which is valid, sorted and immutable. ModelBuilder and Graph create one.
struct Model {
  IndexedVector<OperandIndex, Operand> operands;
  IndexedVector<OperationIndex, Operation> operations;
  std::vector<OperandIndex> inputs;
  std::vector<OperandIndex> outputs;
  bool relaxed = false;  // It allows float32 to be computed as float16.
  std::vector<ExtensionPrefix> extensions;
};

// Returns a phrase for messages, such as "a model input" or "a constant".
std::string_view describe(Lifetime lifetime);
// Returns a phrase such as "operand 3", or "tensor 'logits'" if the operand has a name.
std::string describe(const Model& model, OperandIndex index);
// Returns a phrase such as "operation 7 (CONV_2D)", which includes the operation's name if it has one.
std::string describe(const Model& model, OperationIndex index);
std::string describe(const Operation& operation);
// Describes an operation and its first few named inputs: "operation 7 (CONV_2D) of 'image', 'weights'".
std::string describe_with_inputs(const Operation& operation,
                                 const IndexedVector<OperandIndex, Operand>& operands);

}  // namespace nnemu
