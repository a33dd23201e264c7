#pragma once

#include <unordered_map>

#include "emulator/models/tflite/emitter.h"
#include "emulator/models/tflite/file.h"
#include "emulator/models/tflite/states.h"

namespace nnemu::tflite {

// What all the subgraphs of one import share.
struct Source {
  const File& file;
  std::unordered_map<const fb::Tensor*, Value> constants;
};

// One pass over a subgraph, with the value that each of its tensors has so far.
class Scope {
 public:
  // The main subgraph.
  Scope(Source& source, Emitter& graph, States& states);

  // Lowers every operator in order, and gives the outputs.
  Values lower(const Values& inputs);

  // Lowers another subgraph into this model.
  Values lower_inline(std::int32_t subgraph, const Values& inputs) const;
  // Lowers another subgraph into a referenced model, where neither states nor foreign operations can be.
  Values lower_referenced(std::int32_t subgraph, Emitter& graph, const Values& inputs) const;

  const File& file() const { return source_.file; }
  Emitter& graph() const { return graph_; }
  States& states() const;
  const fb::Tensor& tensor(std::int32_t index) const {
    return entry_of(subgraph_.tensors(), index, "tensor");
  }

  // True of a variable tensor that is not an input.
  bool is_state(std::int32_t index) const;
  std::int32_t state_number(std::int32_t index) const;
  Value value_of(std::int32_t index);
  void bind(std::int32_t index, const Value& value);

 private:
  Scope(const Scope& caller, std::int32_t subgraph, Emitter& graph, States* states);

  void lower_operator(const fb::Operator& op, std::size_t number);
  void keep_as_foreign(const fb::Operator& op, std::string description);
  OperandType foreign_result_type(const fb::Operator& op, const fb::Tensor& result);

  Source& source_;
  Emitter& graph_;
  States* states_;  // Null in a referenced model.
  const Scope* caller_ = nullptr;
  std::int32_t index_ = 0;
  const fb::Subgraph& subgraph_;
  std::unordered_map<std::int32_t, Value> values_;
};

}  // namespace nnemu::tflite
