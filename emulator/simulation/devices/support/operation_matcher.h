#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/frameworks/support/pattern.h"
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
  void add_tensors(const Operation& operation, frameworks::OperatorFacts& facts) const;
  void add_parameters(const OperationPattern& pattern, frameworks::OperatorFacts& facts) const;
  void add_window(frameworks::OperatorFacts& facts) const;
  void add_readers(const Operation& operation, frameworks::OperatorFacts& facts);

  const Model& model_;
  ops::DeclaredOperation declared_;
  std::optional<Readers> readers_;
};

// Describes the first matching operation in the model or in a model that it refers to. For a model that was
// lowered from a file's nodes, it describes the first matching node. Returns nothing if none matches.
std::optional<std::string> find_match(const OperationPattern& pattern, const SharedModel& model);

// Returns the operands that hold the results of the matching operations or nodes, in the order that they are
// written. It does not look inside IF and WHILE.
std::vector<OperandIndex> results_of_matches(const OperationPattern& pattern, const SharedModel& model);

}  // namespace nnemu
