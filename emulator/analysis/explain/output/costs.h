#pragma once

#include <array>
#include <string>
#include <vector>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/report/text/style.h"

// Shows the terms of the latency model, for each class of operator and for each node.
namespace nnemu {

struct CostTerm {
  const char* name;
  Duration TimeTerms::* length;
};
// The last term is subtracted from the others.
inline constexpr std::array<CostTerm, 6> kCostTerms = {{{"per_operation", &TimeTerms::per_operation},
                                                        {"compute", &TimeTerms::compute},
                                                        {"memory", &TimeTerms::memory},
                                                        {"weights", &TimeTerms::weights},
                                                        {"spill", &TimeTerms::spill},
                                                        {"hidden", &TimeTerms::hidden}}};

// One node, or all the nodes of one class on one device.
struct CostRow {
  std::string title;
  std::string device;
  std::string detail;
  Duration time{};
  TimeTerms terms;
};

// The class with the most time comes first.
std::vector<CostRow> costs_by_class(const StreamExplanation& stream);
// The nodes are in the order in which they run.
std::vector<CostRow> costs_by_node(const StreamExplanation& stream);

// Returns the term for a table: nothing if it is zero, and with a minus sign if it is subtracted.
std::string text_of(const CostTerm& term, const TimeTerms& terms);

// Returns a table of the classes that take the most time, or nothing if no device fuses nodes.
std::string describe_class_costs(const StreamExplanation& stream, const TextStyle& style);
// Returns a table of all the nodes of each stream and stage.
std::string describe_node_costs(const Explanation& explanation, const TextStyle& style);

}  // namespace nnemu
