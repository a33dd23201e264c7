#pragma once

#include <map>

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"
#include "runtime/operations/analysis.h"

namespace nnemu {

// It limits how deeply models may refer to other models, because the code that follows references is
// recursive.
inline constexpr std::size_t kMaxModelNesting = 64;

// Validates single operations. Every failure is BAD_DATA and names the operation.
class OperationRules {
 public:
  explicit OperationRules(const ExtensionRegistry* extensions) : extensions_(extensions) {}

  // Validates an operation when it is added.
  Status check(const Model& model, const Operation& operation);

  // Validates an operation again when the model is finished, since its operands may have changed, and runs
  // the deferred checks. It then removes default trailing arguments and sets the operation's feature level.
  Status finish(const Model& model, Operation& operation);

 private:
  // The feature level and the nesting depth of a model that an IF or WHILE refers to.
  struct Referenced {
    FeatureLevel level = FeatureLevel::k1;
    std::size_t depth = 1;  // It includes the model itself.
  };

  Result<FeatureLevel> check_form(const Model& model, const Operation& operation);
  Status check_code_without_definition(OperationCode code) const;
  Result<FeatureLevel> finish_form(const Model& model, Operation& operation);
  const Referenced& summarize(const Model& model);

  const ExtensionRegistry* extensions_;
  ops::DeclaredOperation declared_;
  // It caches results, so that a model used many times is visited once.
  std::map<const Model*, Referenced> referenced_;
};

}  // namespace nnemu
