#include "cpu_ref/executor/plan.h"

#include <algorithm>
#include <map>

#include "runtime/operations/definition.h"

namespace nnemu::cpu {
namespace {

bool only_changes_shape(OperationCode code) {
  return code == OperationCode::kReshape || code == OperationCode::kSqueeze ||
         code == OperationCode::kExpandDims;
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
    const bool rounds = numerics.stores_float16(operation.code) &&
                        model.operands[operation.outputs[0]].type.code == OperandCode::kTensorFloat32;
    return only_changes_shape(operation.code) && !rounds ? Method::kAlias : Method::kKernel;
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

// Walks the operations in order, lending a buffer to each result until its last reader has run.
class BufferPlanner {
 public:
  BufferPlanner(const Model& model, Plan& plan)
      : model_(model), plan_(plan), reads_(model.operands.size()), shares_(model.operands.size()) {
    plan.buffers.resize(model.operands.size());
    for (const Operation& operation : model.operations) {
      for (const OperandIndex input : operation.inputs) ++reads_[input];
    }
  }

  void place(OperationIndex index) {
    const Operation& operation = model_.operations[index];
    if (plan_.methods[index] == Method::kFold) return;
    for (const OperandIndex output : operation.outputs) {
      if (plan_.methods[index] == Method::kAlias) {
        if (shares_[operation.inputs[0]]) hold(output, plan_.buffers[operation.inputs[0]]);
      } else if (model_.operands[output].lifetime == Lifetime::kOutput) {
        plan_.buffers[output] = add_buffer();  // Usually never allocated, as the caller brings its own.
      } else {
        hold(output, take_buffer(model_.operands[output].type.bytes()));
      }
    }
    for (const OperandIndex input : operation.inputs) release(input);
    for (const OperandIndex output : operation.outputs) release(output);
  }

 private:
  BufferIndex add_buffer() {
    uses_.push_back(0);
    return plan_.buffer_bytes.add(0);
  }

  // The smallest free buffer that is large enough, or else the largest.
  BufferIndex take_buffer(std::size_t bytes) {
    if (free_.empty()) free_.emplace(0, add_buffer());
    auto found = free_.lower_bound(bytes);
    if (found == free_.end()) --found;
    const BufferIndex buffer = found->second;
    free_.erase(found);
    plan_.buffer_bytes[buffer] = std::max(plan_.buffer_bytes[buffer], bytes);
    return buffer;
  }

  // Writing a result is one use, and each read another.
  void hold(OperandIndex result, BufferIndex buffer) {
    plan_.buffers[result] = buffer;
    shares_[result] = true;
    uses_[buffer] += 1 + reads_[result];
  }

  void release(OperandIndex operand) {
    if (!shares_[operand]) return;
    const BufferIndex buffer = plan_.buffers[operand];
    if (--uses_[buffer] > 0) return;
    // Ahead of others of its size, because it is the likeliest to be in the cache.
    const std::size_t bytes = plan_.buffer_bytes[buffer];
    free_.emplace_hint(free_.lower_bound(bytes), bytes, buffer);
  }

  const Model& model_;
  Plan& plan_;
  IndexedVector<OperandIndex, std::size_t> reads_;
  IndexedVector<OperandIndex, bool> shares_;
  IndexedVector<BufferIndex, std::size_t> uses_;
  std::multimap<std::size_t, BufferIndex> free_;
};

}  // namespace

Plan make_plan(const Model& model, const Numerics& numerics) {
  Plan plan{.methods = choose_methods(model, numerics)};
  BufferPlanner planner(model, plan);
  for (const OperationIndex index : model.operations.indices()) planner.place(index);
  return plan;
}

}  // namespace nnemu::cpu
