#pragma once

#include <set>
#include <string>
#include <vector>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/load.h"

namespace nnemu::explore {

struct VariantFault : FaultSpec {
  // True if the search generated the fault, and false if it comes from the scenario.
  bool generated = false;
};

// The part of a scenario's workload that remains after shrinking.
struct WorkloadSize {
  // The number of executions of each stream of the original scenario. A count of 0 removes the stream, and
  // kUnknownCount leaves its `duration` as it is.
  std::vector<std::uint64_t> counts;
  std::set<std::string> dropped_models;
  bool operator==(const WorkloadSize&) const = default;

  // Returns the counts, with those that only a run can tell taken from `executions`, or else 0.
  std::vector<std::uint64_t> counts_given(const std::vector<std::uint64_t>& executions) const;
};

// Everything that a search may change in a scenario.
struct Variant {
  static Variant of(const Scenario& scenario);

  std::uint64_t seed = 0;
  Ties ties = Ties::kInOrder;
  Clock clock = Clock::kVirtual;
  std::vector<VariantFault> faults;
  WorkloadSize workload;
};

// Writes the variants of one scenario as scenario files.
class VariantWriter {
 public:
  // `scenario` must be the result of loading `source`.
  VariantWriter(const ScenarioSource& source, const Scenario& scenario);

  reader::SharedNode document_of(const Variant& variant) const;
  // Relative paths in the result are resolved against the original's folder.
  ScenarioSource write(const Variant& variant) const;

 private:
  reader::SharedNode shortened_workload(const std::vector<std::uint64_t>& counts) const;

  // The original's file name and folder, without its text.
  ScenarioSource blank_;
  reader::SharedNode document_;
  // The variant that describes the unchanged scenario.
  Variant written_;
};

// Returns the source with its overrides applied and the given top-level keys removed.
ScenarioSource without_keys(const ScenarioSource& source, const std::set<std::string>& keys);

}  // namespace nnemu::explore
