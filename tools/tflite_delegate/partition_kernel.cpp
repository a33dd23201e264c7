#include "tools/tflite_delegate/partition_kernel.h"

#include <algorithm>
#include <utility>

#include "runtime/core/format.h"
#include "tools/tflite_delegate/live_graph.h"

namespace nnemu::tflite {
namespace {

std::span<std::byte> bytes_of(const abi::Context& context, source::TensorIndex index) {
  const abi::Tensor& tensor = context.tensors[position(index)];
  return {tensor.data, tensor.data == nullptr ? 0 : tensor.bytes};
}

// Returns the variable tensor that holds a state in the same form as the compiled model, or kOmitted.
source::TensorIndex variable_of(const DelegatedGraph::Partition& partition, const source::State& state) {
  const source::Subgraph& subgraph = partition.graph->main();
  for (const source::NodeIndex node : partition.nodes) {
    for (const source::TensorIndex index : subgraph.nodes[node].arguments) {
      if (index == source::kOmitted || subgraph.tensors[index].origin != source::Origin::kVariable) continue;
      // This is the key that lowering gives to the state of a variable tensor.
      if (state.key != fmt::format("tensor {} {}", position(partition.graph->entry), position(index)))
        continue;
      const OperandType type = source::boundary_type(subgraph.tensors[index], source::Target::kInternal);
      if (type.code == state.first_value.type.code && type.bytes() == state.first_value.bytes.size())
        return index;
    }
  }
  return source::kOmitted;
}

}  // namespace

PartitionKernel::PartitionKernel(DelegatedSubgraph& subgraph, DelegatedGraph::Partition& partition,
                                 const abi::IntArray* outputs)
    : subgraph_(subgraph), graph_(subgraph.graph()), partition_(partition) {
  for (const std::int32_t index : abi::elements_of(outputs))
    output_tensors_.push_back(static_cast<source::TensorIndex>(index));
  bind_constants_and_states();
}

void PartitionKernel::bind_constants_and_states() {
  const source::LoweredNodes& lowered = partition_.lowered;
  constant_outputs_.clear();
  for (const source::TensorIndex index : output_tensors_) {
    if (partition_.graph->main().tensors[index].is_constant() &&
        std::ranges::count(lowered.outputs, index) == 0)
      constant_outputs_.push_back(
          {index, source::constant_value(partition_.graph, index, source::Target::kInternal)});
  }
  states_.clear();
  for (const source::State& state : lowered.states) {
    const std::vector<std::byte> first(state.first_value.bytes.begin(), state.first_value.bytes.end());
    states_.push_back({variable_of(partition_, state), first, first});
  }
}

Status PartitionKernel::prepare(abi::Context& context) {
  const auto has_other_shape = [&](source::TensorIndex index) {
    return index != source::kOmitted && position(index) < context.tensor_count &&
           !partition_.graph->main().tensors[index].is_stored() &&
           shape_of(context.tensors[position(index)]) != partition_.graph->main().tensors[index].shape;
  };
  subgraph_.update_shapes(context);
  if (std::ranges::any_of(partition_.lowered.inputs, has_other_shape)) {
    NNEMU_TRY(
        graph_.recompile(partition_, with_current_shapes(*partition_.graph, context), partition_.nodes));
    bind_constants_and_states();
  }
  for (const source::TensorIndex index : output_tensors_) {
    if (!has_other_shape(index)) continue;
    const Dimensions& shape = partition_.graph->main().tensors[index].shape;
    OwnedIntArray sizes = make_int_array({shape.data(), shape.size()});
    if (context.resize_tensor(&context, &context.tensors[position(index)], sizes.release()) !=
        abi::Status::kOk)
      return op_failed("TFLite could not resize tensor {} to {}", position(index), to_string(shape));
  }
  return {};
}

std::span<std::byte> PartitionKernel::buffer_of(const abi::Context& context, source::TensorIndex index,
                                                OperandIndex operand) {
  if (partition_.graph->main().tensors[index].elements() != 0) return bytes_of(context, index);
  return placeholders_.emplace_back(partition_.lowered.model->operands[operand].type.bytes());
}

Status PartitionKernel::invoke(abi::Context& context) {
  const source::LoweredNodes& lowered = partition_.lowered;
  const auto current_value = [&](RecurrentState& state) {
    return state.variable == source::kOmitted ? std::span(state.own) : bytes_of(context, state.variable);
  };
  inputs_.clear();
  outputs_.clear();
  placeholders_.clear();
  for (std::size_t at = 0; at < lowered.inputs.size(); ++at)
    inputs_.push_back(buffer_of(context, lowered.inputs[at], lowered.model->inputs[at]));
  for (std::size_t at = 0; at < lowered.outputs.size(); ++at)
    outputs_.push_back({buffer_of(context, lowered.outputs[at], lowered.model->outputs[at])});
  for (RecurrentState& state : states_) {
    inputs_.push_back(current_value(state));
    outputs_.push_back({state.next});
  }

  if (graph_.would_begin_inference(partition_)) NNEMU_TRY(subgraph_.begin_inference(context));
  NNEMU_TRY(graph_.run(partition_, inputs_, outputs_));

  for (RecurrentState& state : states_) std::ranges::copy(state.next, current_value(state).begin());
  for (const ConstantOutput& output : constant_outputs_) {
    const std::span<std::byte> destination = bytes_of(context, output.tensor);
    std::copy_n(output.value.bytes.begin(), std::min(destination.size(), output.value.bytes.size()),
                destination.begin());
  }
  return graph_.has_run_every_partition() ? graph_.end_inference() : Status();
}

}  // namespace nnemu::tflite
