#pragma once

#include <optional>
#include <string>

#include "emulator/scenario/operation_pattern.h"
#include "runtime/model/ordering.h"
#include "runtime/operations/analysis.h"

namespace nnemu {

// Holds the operations of one model, as declared, against patterns. The model must outlive it.
class OperationMatcher {
 public:
  explicit OperationMatcher(const Model& model) : model_(model) {}

  // On a match, `evidence` gains each value with its limit: "tensor 'x' has rank 5 (> 4)".
  bool matches(const OperationPattern& pattern, OperationIndex index, std::string* evidence = nullptr);

 private:
  class Evidence;

  bool tensors_match(const OperationPattern& pattern, const Operation& operation, Evidence& evidence);
  bool parameters_match(const OperationPattern& pattern, const Operation& operation, Evidence& evidence);
  bool readers_match(const OperationPattern& pattern, const Operation& operation, Evidence& evidence);
  std::vector<OperandIndex> data_tensors(const Operation& operation);

  const Model& model_;
  ops::DeclaredOperation declared_;
  std::optional<Readers> readers_;
};

// Describes the first operation that matches, in the model or in one that it refers to.
std::optional<std::string> find_match(const OperationPattern& pattern, const Model& model);

}  // namespace nnemu
