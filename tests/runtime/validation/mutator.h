#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/model/model.h"

// Mutates valid models, with one change at a time at every position where it applies. Most kinds of mutation
// are the same as in Android's driver conformance suite (VTS).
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
  bool needs_links = false;  // The mutation needs one operation to read another's result.
};

using MutationFamilies = std::vector<MutationFamily>;

MutationFamilies operand_mutations();
MutationFamilies graph_mutations();
// These mutations mostly leave a model valid, so they test the run-time checks.
MutationFamilies run_mutations();

// Returns the model with one more operation, which reads its first output.
Model with_reader(Model model);

// Builds the model through ModelBuilder, as an application would.
Result<SharedModel> rebuild(const Model& model);

}  // namespace nnemu::test
