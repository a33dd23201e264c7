#include "runtime/model/ordering.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace nnemu {
namespace {

// Returns the operations in topological order. It leaves out those whose inputs can never be computed. On
// return, `waits` gives the number of such inputs for each operation.
std::vector<OperationIndex> run_order(const Model& model,
                                      IndexedVector<OperationIndex, std::uint32_t>& waits) {
  const Readers readers(model);
  std::vector<OperationIndex> ready;
  for (const OperationIndex index : model.operations.indices()) {
    waits[index] = count_computed_inputs(model, model.operations[index]);
    if (waits[index] == 0) ready.push_back(index);
  }
  std::vector<OperationIndex> order;
  order.reserve(model.operations.size());
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    for (const OperandIndex output : model.operations[order.back()].outputs) {
      for (const OperationIndex reader : readers.of(output)) {
        if (waits[reader] != 0 && --waits[reader] == 0) ready.push_back(reader);
      }
    }
  }
  return order;
}

void collect_references(const Model& model, std::set<const Model*>& seen, std::vector<const Model*>& found) {
  for (const Operand& operand : model.operands) {
    if (!operand.model || !seen.insert(operand.model.get()).second) continue;
    collect_references(*operand.model, seen, found);
    found.push_back(operand.model.get());
  }
}

}  // namespace

Readers::Readers(const Model& model) : starts_(model.operands.size() + 1) {
  for (const Operation& operation : model.operations) {
    for (const OperandIndex input : operation.inputs) ++starts_[position(input)];
  }
  // Each entry starts as the end of its operand's range, and moves to the start as the range fills backwards.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  readers_.resize(starts_.back());
  for (std::size_t at = model.operations.size(); at-- > 0;) {
    const auto reader = static_cast<OperationIndex>(at);
    for (const OperandIndex input : model.operations[reader].inputs)
      readers_[--starts_[position(input)]] = reader;
  }
}

std::span<const OperationIndex> Readers::of(OperandIndex operand) const {
  const std::size_t at = position(operand);
  return std::span(readers_).subspan(starts_[at], starts_[at + 1] - starts_[at]);
}

std::uint32_t count_computed_inputs(const Model& model, const Operation& operation) {
  return static_cast<std::uint32_t>(std::ranges::count_if(
      operation.inputs, [&](OperandIndex input) { return is_computed(model.operands[input].lifetime); }));
}

Status sort_operations(Model& model) {
  IndexedVector<OperationIndex, std::uint32_t> waits(model.operations.size());
  const std::vector<OperationIndex> order = run_order(model, waits);
  for (const OperationIndex index : model.operations.indices()) {
    if (waits[index] == 0) continue;
    return bad_data("{} can never run: it depends on a cycle, or on an operand that nothing writes",
                    describe_with_inputs(model.operations[index], model.operands));
  }
  if (std::ranges::is_sorted(order)) return {};

  IndexedVector<OperationIndex, Operation> sorted;
  sorted.reserve(order.size());
  for (const OperationIndex index : order) sorted.push_back(std::move(model.operations[index]));
  model.operations = std::move(sorted);
  return {};
}

std::vector<const Model*> referenced_models(const Model& model) {
  std::set<const Model*> seen;
  std::vector<const Model*> found;
  collect_references(model, seen, found);
  return found;
}

}  // namespace nnemu
