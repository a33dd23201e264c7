#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/model/model.h"

// Damages valid models, one change at a time and at every place where the change fits. Most families are
// those of Android's driver conformance suite.
namespace nnemu::test {

enum class Validity { kInvalid, kValid, kEither };

struct Mutant {
  std::string change;
  Model model;  // It need not be valid, sorted or even consistent.
  Validity validity = Validity::kInvalid;
};

using MutantSink = std::function<void(const Mutant&)>;

struct MutationFamily {
  std::string_view name;
  void (*mutate)(const Model&, const MutantSink&);
  bool needs_links = false;  // It has something to change only where one operation reads another's result.
};

using MutationFamilies = std::vector<MutationFamily>;

MutationFamilies operand_mutations();
MutationFamilies graph_mutations();
// These mostly leave a model valid. They are for the checks that only a run can make.
MutationFamilies run_mutations();

// The model with one more operation, which reads its first output.
Model with_reader(Model model);

// Makes the calls that an application would make for that model.
Result<SharedModel> rebuild(const Model& model);

}  // namespace nnemu::test
