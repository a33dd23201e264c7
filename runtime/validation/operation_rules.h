#pragma once

#include <map>

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"
#include "runtime/operations/analysis.h"

namespace nnemu {

// Models may refer to models this many levels down. Everything that follows references recurses.
inline constexpr std::size_t kMaxModelNesting = 64;

// What makes one operation valid. Every failure is BAD_DATA and names the operation.
class OperationRules {
 public:
  explicit OperationRules(const ExtensionRegistry* extensions) : extensions_(extensions) {}

  // The rules for an operation when it is added.
  Status check(const Model& model, const Operation& operation);

  // The same again, since operands may have changed, and those that wait until the model is finished. Then
  // drops default trailing arguments and sets the level.
  Status finish(const Model& model, Operation& operation);

 private:
  struct Referenced {
    FeatureLevel level = FeatureLevel::k1;
    std::size_t depth = 1;  // Counting itself.
  };

  Result<FeatureLevel> check_form(const Model& model, const Operation& operation);
  Status check_code_without_definition(OperationCode code) const;
  Result<FeatureLevel> finish_form(const Model& model, Operation& operation);
  const Referenced& summarize(const Model& model);

  const ExtensionRegistry* extensions_;
  ops::DeclaredOperation declared_;
  std::map<const Model*, Referenced> referenced_;  // So that a model used many times is walked once.
};

}  // namespace nnemu
