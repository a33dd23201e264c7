#pragma once

#include <optional>
#include <string>

#include "emulator/scenario/operation_pattern.h"
#include "runtime/model/ordering.h"
#include "runtime/operations/analysis.h"

namespace nnemu {

// Matches the operations of one model against patterns, using their declared types. The model must outlive
// the matcher.
class OperationMatcher {
 public:
  explicit OperationMatcher(const Model& model) : model_(model) {}

  // On a match, appends each value and its limit to `evidence`, for example "tensor 'x' has rank 5 (> 4)".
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

// Describes the first matching operation in the model or in a model that it refers to. Returns nothing if
// none matches.
std::optional<std::string> find_match(const OperationPattern& pattern, const Model& model);

}  // namespace nnemu
