#include "emulator/simulation/devices/model_summary.h"

#include <set>

namespace nnemu {
namespace {

void collect_references(const Model& model, std::set<const Model*>& seen, std::vector<const Model*>& found) {
  for (const Operand& operand : model.operands) {
    if (!operand.model || !seen.insert(operand.model.get()).second) continue;
    collect_references(*operand.model, seen, found);
    found.push_back(operand.model.get());
  }
}

void add_to_census(const Model& model, ModelCensus& census) {
  census.operations += model.operations.size();
  for (const Operation& operation : model.operations) {
    census.has_foreign |= operation.code == OperationCode::kForeign;
    census.has_extension |= is_extension(operation.code);
  }
  for (const Operand& operand : model.operands) {
    if (operand.lifetime != Lifetime::kConstant) continue;
    if (!operand.value) {
      census.mappable = false;
    } else if (operand.type.rank() > 0) {
      census.weights = Bytes{position(census.weights) + operand.value->bytes().size()};
    }
  }
}

}  // namespace

std::vector<const Model*> referenced_models(const Model& model) {
  std::set<const Model*> seen;
  std::vector<const Model*> found;
  collect_references(model, seen, found);
  return found;
}

ModelCensus census_of(const Model& model) {
  ModelCensus census;
  add_to_census(model, census);
  for (const Model* referenced : referenced_models(model)) add_to_census(*referenced, census);
  return census;
}

}  // namespace nnemu
