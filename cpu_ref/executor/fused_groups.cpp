#include "cpu_ref/executor/fused_groups.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "cpu_ref/fusion/fused_kernel.h"
#include "cpu_ref/gemm/winograd.h"

namespace nnemu::cpu {
namespace {

using Members = std::vector<OperationIndex>;

class GroupFinder {
 public:
  GroupFinder(const Model& model, const Numerics& numerics, ExecutionPlan& plan)
      : model_(model),
        numerics_(numerics),
        plan_(plan),
        readers_(model.operands.size()),
        writers_(model.operands.size()) {
    for (const OperationIndex index : model.operations.indices()) {
      for (const OperandIndex input : model.operations[index].inputs) readers_[input].push_back(index);
      for (const OperandIndex output : model.operations[index].outputs) writers_[output] = index;
    }
  }

  void start_group_at(OperationIndex head) {
    const Operation& operation = model_.operations[head];
    const bool is_product = is_fusable_product(operation.code) && is_available(head);
    if (!is_product && !can_chain(head, result_type(head).elements())) return;
    const OperandCode code = result_type(head).code;
    if (code != OperandCode::kTensorFloat32 && !is_quantized(code)) return;

    Members members = code == OperandCode::kTensorFloat32 ? chain_from(head) : Members{head};
    if (const std::optional<OperationIndex> padding = padding_before(operation))
      members.insert(members.begin(), *padding);
    const OperationIndex first = members.front();
    const bool suits_bands = can_be_banded(operation, first);
    if (const std::optional<std::size_t> earlier = suits_bands ? group_to_extend(first) : std::nullopt) {
      Group& group = groups_[*earlier];
      group.members.insert(group.members.end(), members.begin(), members.end());
      ++group.banded_layers;
      for (const OperationIndex member : members) plan_.group_of[member] = earlier;
    } else if (members.size() > 1 || suits_bands) {
      for (const OperationIndex member : members) plan_.group_of[member] = groups_.size();
      groups_.push_back({std::move(members), suits_bands ? 1U : 0U});
    }
  }

  // Drops the convolutions that found nothing to be fused with, and numbers the remaining groups.
  void finish() {
    for (Group& group : groups_) {
      const bool is_kept = group.members.size() > 1;
      for (const OperationIndex member : group.members)
        plan_.group_of[member] = is_kept ? std::optional(plan_.fused_groups.size()) : std::nullopt;
      if (is_kept) plan_.fused_groups.push_back(std::move(group.members));
    }
  }

 private:
  struct Group {
    Members members;
    std::size_t banded_layers = 0;  // It is 0 if the group cannot be computed in bands.
  };

  // It bounds the time that the search takes for each operation.
  static constexpr std::size_t kLongestChain = 16;

  OperandIndex result_of(OperationIndex index) const { return model_.operations[index].outputs[0]; }
  const OperandType& result_type(OperationIndex index) const {
    return model_.operands[result_of(index)].type;
  }

  bool is_constant(OperandIndex operand) const {
    const std::optional<OperationIndex> writer = writers_[operand];
    return writer ? plan_.methods[*writer] == Method::kFold
                  : model_.operands[operand].lifetime == Lifetime::kConstant;
  }

  // Returns true if the operation is in no group yet, has fixed shapes, and is not rounded to float16.
  bool is_available(OperationIndex index, Method method = Method::kKernel) const {
    const Operation& operation = model_.operations[index];
    const auto is_fixed = [&](OperandIndex input) {
      const Operand& operand = model_.operands[input];
      return operand.lifetime == Lifetime::kOmitted || operand.type.has_known_size();
    };
    return plan_.methods[index] == method && !plan_.group_of[index] && is_fixed(result_of(index)) &&
           std::ranges::all_of(operation.inputs, is_fixed) && !numerics_.stores_float16(operation) &&
           numerics_.accumulation_in(operation) == Precision::kFloat32;
  }

  bool can_chain(OperationIndex index, std::size_t elements) const {
    const Operation& operation = model_.operations[index];
    if (!is_chainable(operation.code) || !is_available(index)) return false;
    const OperandType& result = result_type(index);
    return result.code == OperandCode::kTensorFloat32 && result.elements() == elements &&
           std::ranges::all_of(operation.inputs, [&](OperandIndex input) {
             const OperandType& type = model_.operands[input].type;
             if (!type.is_tensor()) return true;
             // A chain can repeat a constant along the last axis, but nothing else.
             const bool is_repeated =
                 is_constant(input) && type.dimensions.back() == result.dimensions.back();
             return type.code == result.code &&
                    (type.elements() == elements || type.elements() == 1 || is_repeated);
           });
  }

  bool is_float_reshape(OperationIndex index) const {
    return is_available(index, Method::kAlias) && result_type(index).code == OperandCode::kTensorFloat32;
  }

  // Adds the readers of the group's results in order, and returns the longest group with only one result.
  Members chain_from(OperationIndex head) const {
    Members members{head};
    std::size_t length = 1;
    std::set<OperationIndex> waiting;
    while (members.size() < kLongestChain) {
      const OperandIndex result = result_of(members.back());
      const Members& readers = readers_[result];
      if (model_.operands[result].lifetime != Lifetime::kTemporary || readers.empty() ||
          readers.size() > kLongestChain)
        break;
      waiting.insert(readers.begin(), readers.end());
      const OperationIndex next = waiting.extract(waiting.begin()).value();
      const bool is_reshape = is_float_reshape(next);
      if (!is_reshape && !can_chain(next, result_type(head).elements())) break;
      members.push_back(next);
      if (waiting.empty() && !is_reshape) length = members.size();
    }
    members.resize(length);
    return members;
  }

  std::optional<OperationIndex> padding_before(const Operation& operation) const {
    if (!absorbs_padding(operation.code)) return std::nullopt;
    const OperandIndex image = operation.inputs[0];
    const std::optional<OperationIndex> writer = writers_[image];
    const bool fits = writer && is_fusable_padding(model_.operations[*writer].code) &&
                      is_available(*writer) && has_one_reader(image);
    return fits ? writer : std::nullopt;
  }

  // Each band reads all the weights again, so they must be small. `first` is the convolution or its padding.
  bool can_be_banded(const Operation& convolution, OperationIndex first) const {
    constexpr std::size_t kMostWeightBytes = 96 << 10;
    if (convolution.code != OperationCode::kConv2D && convolution.code != OperationCode::kDepthwiseConv2D)
      return false;
    const Dimensions& filter = model_.operands[convolution.inputs[1]].type.dimensions;
    if (convolution.code == OperationCode::kConv2D && filter.size() == 4 &&
        WinogradConvolution::suits_filter(filter[1], filter[2], filter[3], filter[0]))
      return false;
    const OperandType& image = model_.operands[model_.operations[first].inputs[0]].type;
    const OperandType& padded = model_.operands[convolution.inputs[0]].type;
    return image.code == OperandCode::kTensorFloat32 && padded.dimensions.front() == 1 &&
           image.dimensions.back() == padded.dimensions.back() && is_constant(convolution.inputs[1]) &&
           model_.operands[convolution.inputs[1]].type.bytes() <= kMostWeightBytes;
  }

  // Returns the group that writes the input of `first`, if that image is too large to stay in the cache
  // whole.
  std::optional<std::size_t> group_to_extend(OperationIndex first) const {
    constexpr std::size_t kSmallestImageBytes = 256 << 10;
    // With each layer, threads have more lines in common that both must compute.
    constexpr std::size_t kMostLayers = 4;
    const OperandIndex image = model_.operations[first].inputs[0];
    const std::optional<OperationIndex> writer = writers_[image];
    if (!writer || !plan_.group_of[*writer] || !has_one_reader(image) ||
        model_.operands[image].type.bytes() < kSmallestImageBytes)
      return std::nullopt;
    const Group& group = groups_[*plan_.group_of[*writer]];
    // A chain may reshape its result, whose lines are then no longer those of the convolution.
    const bool is_reshaped = std::ranges::any_of(
        group.members, [&](OperationIndex member) { return plan_.methods[member] == Method::kAlias; });
    const bool fits = group.banded_layers > 0 && group.banded_layers < kMostLayers && !is_reshaped;
    return fits ? plan_.group_of[*writer] : std::nullopt;
  }

  bool has_one_reader(OperandIndex operand) const {
    return readers_[operand].size() == 1 && model_.operands[operand].lifetime == Lifetime::kTemporary;
  }

  const Model& model_;
  const Numerics& numerics_;
  ExecutionPlan& plan_;
  std::vector<Group> groups_;
  IndexedVector<OperandIndex, Members> readers_;
  IndexedVector<OperandIndex, std::optional<OperationIndex>> writers_;
};

}  // namespace

void find_fused_groups(const Model& model, const Numerics& numerics, ExecutionPlan& plan) {
  plan.group_of.resize(model.operations.size());
  if (model.operations.size() == 1) return;
  GroupFinder finder(model, numerics, plan);
  for (const OperationIndex index : model.operations.indices()) finder.start_group_at(index);
  finder.finish();
}

}  // namespace nnemu::cpu
