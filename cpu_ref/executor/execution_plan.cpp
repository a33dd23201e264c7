#include "cpu_ref/executor/execution_plan.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "cpu_ref/elementwise/unary_tables.h"
#include "cpu_ref/executor/fused_groups.h"
#include "runtime/operations/definition.h"
#include "runtime/operations/internal/shapes.h"

namespace nnemu::cpu {
namespace {

bool only_changes_shape(OperationCode code) {
  return code == OperationCode::kReshape || code == OperationCode::kSqueeze ||
         code == OperationCode::kExpandDims || ops::internal::keeps_bytes(code);
}

bool has_fixed_shapes(OperationCode code) {
  const ops::Definition* definition = ops::find_definition(code);
  return definition && !definition->shapes_depend_on_data;
}

IndexedVector<OperationIndex, Method> choose_methods(const Model& model, const Numerics& numerics) {
  std::vector<bool> folded(model.operands.size());
  const auto is_temporary = [&](OperandIndex index) {
    return model.operands[index].lifetime == Lifetime::kTemporary;
  };
  const auto is_fixed = [&](OperandIndex index) {
    const Lifetime lifetime = model.operands[index].lifetime;
    return lifetime == Lifetime::kConstant || lifetime == Lifetime::kOmitted || folded[position(index)];
  };
  const auto choose = [&](const Operation& operation) {
    if (operation.code == OperationCode::kIf) return Method::kIf;
    if (operation.code == OperationCode::kWhile) return Method::kWhile;
    if (!std::ranges::all_of(operation.outputs, is_temporary)) return Method::kKernel;
    if (has_fixed_shapes(operation.code) && std::ranges::all_of(operation.inputs, is_fixed))
      return Method::kFold;
    const bool rounds = numerics.stores_float16(operation) &&
                        model.operands[operation.outputs[0]].type.code == OperandCode::kTensorFloat32;
    // A bitcast to wider elements needs a buffer that is aligned for them.
    const bool widens = model.operands[operation.outputs[0]].type.element_bytes() >
                        model.operands[operation.inputs[0]].type.element_bytes();
    return only_changes_shape(operation.code) && !rounds && !widens ? Method::kAlias : Method::kKernel;
  };

  IndexedVector<OperationIndex, Method> methods;
  methods.reserve(model.operations.size());
  for (const Operation& operation : model.operations) {
    methods.push_back(choose(operation));
    for (const OperandIndex output : operation.outputs)
      folded[position(output)] = methods.back() == Method::kFold;
  }
  return methods;
}

using ReadCounts = IndexedVector<OperandIndex, std::size_t>;

ReadCounts count_reads(const Model& model) {
  ReadCounts reads(model.operands.size());
  for (const Operation& operation : model.operations) {
    for (const OperandIndex input : operation.inputs) ++reads[input];
  }
  return reads;
}

// Finds the operations that can use Method::kFusedTable, and the functions that they make unnecessary.
void fuse_into_tables(const Model& model, const ReadCounts& reads, ExecutionPlan& plan) {
  using enum OperationCode;
  // Maps the result of each function that has a lookup table to the operation that computes it.
  std::map<OperandIndex, OperationIndex> functions;
  for (const OperationIndex index : model.operations.indices()) {
    const Operation& operation = model.operations[index];
    if (plan.methods[index] != Method::kKernel ||
        !is_quantized(model.operands[operation.outputs[0]].type.code))
      continue;
    if (has_unary_table(operation.code)) functions[operation.outputs[0]] = index;
    if (operation.code != kMul && operation.code != kAdd && operation.code != kSub) continue;
    for (const std::size_t input : {0, 1}) {
      const OperandIndex function_result = operation.inputs[input];
      const auto found = functions.find(function_result);
      if (found == functions.end() ||
          model.operations[found->second].inputs[0] != operation.inputs[1 - input])
        continue;
      plan.methods[index] = Method::kFusedTable;
      plan.fused_functions[index] = {input, model.operations[found->second].code};
      if (reads[function_result] == 1 && model.operands[function_result].lifetime == Lifetime::kTemporary)
        plan.methods[found->second] = Method::kFusedAway;
    }
  }
}

// Visits the operations in order, and assigns each result a buffer that it keeps until its last reader has
// run.
class BufferPlanner {
 public:
  BufferPlanner(const Model& model, const ReadCounts& reads, ExecutionPlan& plan)
      : model_(model), plan_(plan), reads_(reads), shares_(model.operands.size()) {
    plan.buffers.resize(model.operands.size());
  }

  void place(OperationIndex index) {
    const Operation& operation = model_.operations[index];
    if (plan_.methods[index] == Method::kFold) return;
    const std::optional<std::size_t> group = plan_.group_of[index];
    const std::span<const OperationIndex> members =
        group ? plan_.fused_groups[*group] : std::span(&std::as_const(index), 1);
    const bool is_last = index == members.back();
    for (const OperandIndex output : operation.outputs) {
      if (plan_.methods[index] == Method::kAlias) {
        if (shares_[operation.inputs[0]]) hold(output, plan_.buffers[operation.inputs[0]]);
      } else if (model_.operands[output].lifetime == Lifetime::kOutput) {
        // This is seldom allocated, because the caller supplies the output buffer.
        plan_.buffers[output] = add_buffer(Pool::kWritten);
      } else {
        hold(output,
             take_buffer(model_.operands[output].type.bytes(), is_last ? Pool::kWritten : Pool::kFusedAway));
      }
    }
    // The last operation of a group reads the inputs of them all.
    if (!is_last) return;
    for (const OperationIndex member : members) {
      for (const OperandIndex input : model_.operations[member].inputs) release(input);
      for (const OperandIndex output : model_.operations[member].outputs) release(output);
    }
  }

 private:
  // A result inside a group is seldom written. It has buffers of its own, so that the others stay few and
  // cached.
  enum class Pool : std::uint8_t { kWritten, kFusedAway };
  using FreeBuffers = std::multimap<std::size_t, BufferIndex>;

  BufferIndex add_buffer(Pool pool) {
    pools_.push_back(pool);
    uses_.push_back(0);
    return plan_.buffer_bytes.add(0);
  }

  // Returns the smallest free buffer that is large enough, or else the largest free buffer.
  BufferIndex take_buffer(std::size_t bytes, Pool pool) {
    FreeBuffers& free = free_[pool];
    if (free.empty()) free.emplace(0, add_buffer(pool));
    auto found = free.lower_bound(bytes);
    if (found == free.end()) --found;
    const BufferIndex buffer = found->second;
    free.erase(found);
    plan_.buffer_bytes[buffer] = std::max(plan_.buffer_bytes[buffer], bytes);
    return buffer;
  }

  // Assigns a buffer to a result. The write counts as one use of the buffer, and each read as another.
  void hold(OperandIndex result, BufferIndex buffer) {
    plan_.buffers[result] = buffer;
    shares_[result] = true;
    uses_[buffer] += 1 + reads_[result];
  }

  void release(OperandIndex operand) {
    if (!shares_[operand]) return;
    const BufferIndex buffer = plan_.buffers[operand];
    if (--uses_[buffer] > 0) return;
    // Put it ahead of other buffers of its size, because it is the most likely to be in the CPU cache.
    const std::size_t bytes = plan_.buffer_bytes[buffer];
    FreeBuffers& free = free_[pools_[buffer]];
    free.emplace_hint(free.lower_bound(bytes), bytes, buffer);
  }

  const Model& model_;
  ExecutionPlan& plan_;
  const ReadCounts& reads_;
  // It is true for an operand that is in a reusable buffer. Constants and the model's inputs and outputs are
  // not.
  IndexedVector<OperandIndex, bool> shares_;
  // The number of writes and reads of each buffer that are still to come. At 0 the buffer is free.
  IndexedVector<BufferIndex, std::size_t> uses_;
  IndexedVector<BufferIndex, Pool> pools_;
  // The free buffers of each pool, by their size in bytes.
  std::map<Pool, FreeBuffers> free_;
};

}  // namespace

ExecutionPlan make_execution_plan(const Model& model, const Numerics& numerics) {
  ExecutionPlan plan{.methods = choose_methods(model, numerics)};
  const ReadCounts reads = count_reads(model);
  fuse_into_tables(model, reads, plan);
  find_fused_groups(model, numerics, plan);
  BufferPlanner planner(model, reads, plan);
  for (const OperationIndex index : model.operations.indices()) planner.place(index);
  return plan;
}

}  // namespace nnemu::cpu
