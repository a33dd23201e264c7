#pragma once

#include <set>
#include <string>
#include <vector>

#include "emulator/scenario/document/node.h"
#include "emulator/scenario/load.h"

namespace nnemu::explore {

struct VariantFault : FaultSpec {
  bool invented = false;
};

// What is left of a scenario's workload.
struct Extent {
  std::vector<std::uint64_t> counts;  // For each stream as written; 0 leaves it out.
  std::set<std::string> dropped_models;
  bool operator==(const Extent&) const = default;
};

// All that a search may change in a scenario.
struct Variant {
  static Variant of(const Scenario& scenario);

  std::uint64_t seed = 0;
  Ties ties = Ties::kInOrder;
  Clock clock = Clock::kVirtual;
  std::vector<VariantFault> faults;
  Extent extent;
};

// Writes the variants of one scenario as scenario files.
class VariantWriter {
 public:
  // `scenario` is what `source` loads as.
  VariantWriter(const ScenarioSource& source, const Scenario& scenario);

  // Its paths start where the original's do.
  ScenarioSource write(const Variant& variant) const;

 private:
  reader::SharedNode cut_workload(const std::vector<std::uint64_t>& counts) const;

  ScenarioSource blank_;
  reader::SharedNode document_;
  Variant written_;
};

// The source with its overrides applied, less some of its top-level keys.
ScenarioSource without_keys(const ScenarioSource& source, const std::set<std::string>& keys);

}  // namespace nnemu::explore
