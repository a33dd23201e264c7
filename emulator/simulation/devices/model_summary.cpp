#include "emulator/simulation/devices/model_summary.h"

#include <algorithm>
#include <set>

#include "emulator/simulation/devices/source_nodes.h"

namespace nnemu {
namespace {

void add_to_summary(const Model& model, ModelSummary& summary) {
  summary.operations += model.operations.size();
  for (const Operation& operation : model.operations) {
    summary.has_custom |= operation.code == OperationCode::kCustom;
    summary.has_extension |= is_extension(operation.code);
  }
  for (const Operand& operand : model.operands) {
    if (operand.lifetime != Lifetime::kConstant) continue;
    if (!operand.value) {
      summary.mappable = false;
    } else if (operand.type.rank() > 0) {
      summary.weights = Bytes{position(summary.weights) + operand.value->bytes().size()};
    }
  }
}

}  // namespace

ModelSummary summary_of(const Model& model) {
  ModelSummary summary;
  add_to_summary(model, summary);
  for (const Model* referenced : referenced_models(model)) add_to_summary(*referenced, summary);
  return summary;
}

ModelSummary summary_as_compiled(const SharedModel& model) {
  ModelSummary summary = summary_of(*model);
  const SourceNodes* part = source_nodes_of(model);
  if (part == nullptr) return summary;

  const source::Subgraph& main = part->graph->main();
  std::set<source::TensorIndex> weights;
  summary.operations = 0;
  for (const source::NodeIndex index : part->nodes) {
    if (is_computed_once(main, main.nodes[index])) continue;
    ++summary.operations;
    for (const source::TensorIndex input : main.nodes[index].arguments) {
      if (input != source::kOmitted && main.tensors[input].is_constant()) weights.insert(input);
    }
  }
  double bytes = 0;
  for (const source::TensorIndex tensor : weights) bytes += main.tensors[tensor].bytes();
  summary.weights = Bytes{static_cast<std::uint64_t>(std::min(bytes, 0x1p62))};
  return summary;
}

}  // namespace nnemu
