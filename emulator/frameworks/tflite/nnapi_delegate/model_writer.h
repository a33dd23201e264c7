#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/shapes.h"
#include "runtime/validation/model_builder.h"

namespace nnemu::frameworks {

// The feature levels of the delegate's targets.
struct TargetLevels {
  FeatureLevel highest = kRuntimeFeatureLevel;  // This one governs the delegate's rules.
  FeatureLevel lowest = kRuntimeFeatureLevel;
};

// Returns the bytes of a constant that is stored in the model file. Throws source::Unsupported if they are
// missing.
const std::shared_ptr<const Constant>& stored_bytes(const source::Tensor& tensor);

// Builds the NNAPI model of one partition, node by node. It turns tensors into operands as TFLite's delegate
// does, and leaves it to NNAPI's own validation to reject what has no valid form. A rejection throws
// source::Unsupported. Positions count the inputs and outputs of the current node, as in the file.
class ModelWriter {
 public:
  using Argument = std::variant<OperandIndex, std::int32_t, float, bool, source::Integers>;
  using Arguments = std::vector<Argument>;
  using Operands = std::vector<OperandIndex>;

  // Says how an int8 tensor with one scale is declared, if the current node is the first to mention it.
  // kSigned keeps it as it is. kUnsigned makes it uint8, and adds 128 to the zero point. kSymmetric and
  // kPerChannel use NNAPI's types for symmetric and per-channel weights.
  enum class Int8Form : std::uint8_t { kSigned, kUnsigned, kSymmetric, kPerChannel };

  ModelWriter(const source::Subgraph& subgraph, const NodeList& partition, TargetLevels levels,
              source::Budget& budget);

  // Makes this the current node. Below feature level 4, its int8 tensors are declared as kUnsigned if
  // `converts_int8` is true, and as kSymmetric if it is false. From level 4 they are kSigned.
  void begin(const NodeContext& node, bool converts_int8);
  const NodeContext& node() const { return *node_; }
  const TargetLevels& levels() const { return levels_; }

  OperandIndex input(std::size_t at) { return input(at, int8_form_); }
  OperandIndex input(std::size_t at, Int8Form form);
  // Returns an omitted operand of that type if the node has no such input.
  OperandIndex input_or_omitted(std::size_t at, OperandCode code);
  // Dequantises 8-bit weights if the node's first input is float32.
  OperandIndex weights(std::size_t at);
  // Returns an input of one element as a FLOAT32 or an INT32.
  OperandIndex scalar_input(std::size_t at);
  // Returns the values of a constant input.
  source::Integers integers(std::size_t at) const;
  std::int32_t integer(std::size_t at) const { return integers(at).front(); }

  OperandIndex output(std::size_t at = 0);
  // Returns an output that holds the next value of a variable input.
  OperandIndex next_state(std::size_t input);
  // Makes an output of the node the next value of an input as well, if that input is a variable.
  void feed_back(std::size_t output, std::size_t input);

  OperandIndex temporary(OperandType type);
  OperandIndex constant(OperandType type, std::shared_ptr<const Constant> value);
  OperandIndex omitted(OperandCode code);
  const OperandType& type_of(OperandIndex operand) const { return types_[operand]; }

  void emit(OperationCode code, const Arguments& inputs, Operands outputs);
  void emit(OperationCode code, const Arguments& inputs) { emit(code, inputs, {output()}); }

  NnapiModel finish();

 private:
  struct Boundary {
    NnapiPort port;
    OperandIndex operand{};
  };

  OperandType operand_type(const source::Tensor& tensor, Int8Form form) const;
  OperandIndex add_operand(OperandType type, std::string name = {});
  OperandIndex operand_for(const Argument& argument);
  Boundary boundary(TensorIndex tensor, OperandIndex operand) const;
  std::shared_ptr<const Constant> constant_bytes(std::size_t at);
  std::shared_ptr<const Constant> dense_bytes(TensorIndex tensor);
  bool is_written_inside(TensorIndex tensor) const;
  bool is_needed_outside(TensorIndex tensor) const;

  const source::Subgraph& subgraph_;
  std::set<NodeIndex> partition_;
  TargetLevels levels_;
  source::Budget& budget_;
  std::optional<NodeContext> node_;
  Int8Form int8_form_ = Int8Form::kSigned;

  ModelBuilder builder_;
  IndexedVector<OperandIndex, OperandType> types_;
  std::map<TensorIndex, OperandIndex> operand_of_;
  std::map<TensorIndex, OperandIndex> dequantized_;
  std::vector<Boundary> inputs_;
  std::vector<Boundary> outputs_;
  NodeList node_of_operation_;
};

}  // namespace nnemu::frameworks
