#include "tools/onnxruntime_provider/fused_kernel.h"

#include <algorithm>
#include <map>
#include <utility>

#include "emulator/frameworks/onnxruntime/functions.h"

namespace nnemu::onnxruntime {
namespace {

std::span<std::byte> allocate_output(OrtKernelContext* context, std::size_t index, const Dimensions& shape) {
  const std::vector<std::int64_t> sizes(shape.begin(), shape.end());
  return live_value_of(
             ask<OrtValue*>(api->KernelContext_GetOutput, context, index, sizes.data(), sizes.size()))
      .bytes;
}

// The source may be longer, because a compiled model carries an empty tensor as one element.
Status copy_to_output(std::span<const std::byte> source, std::span<std::byte> output) {
  if (source.size() < output.size())
    return op_failed("an output has another type in nnemu; please report this bug");
  std::ranges::copy(source.first(output.size()), output.begin());
  return {};
}

// With open dimensions, an input that seemed to be constant may have been computed from placeholder sizes. So
// a run must give it the same values, and if those are not known, no run matches.
source::Tensor assumed_by_placement(const source::Tensor& input, bool has_open_dimensions) {
  source::Tensor assumed{.shape = input.shape, .has_run_time_shape = input.has_run_time_shape};
  if (has_open_dimensions && input.is_constant() && input.elements() != 0) {
    assumed.data = input.folded;
    assumed.has_run_time_shape = input.folded == nullptr;
  }
  return assumed;
}

}  // namespace

FusedKernel::FusedKernel(std::shared_ptr<DelegatedSession> session, DelegatedSession::Claim claim,
                         const OrtNode* fused)
    : session_(std::move(session)), claim_(std::move(claim)), output_names_(output_names_of(fused)) {
  for (const source::NodeIndex node : claim_.partition.nodes)
    node_numbers_.push_back(claim_.graph->graph->main().nodes[node].number);
  for (std::string& name : input_names_of(fused)) {
    const source::Tensor& input = tensor(claim_.graph->tensors.at(name));
    const bool is_from_shapes = input.folded != nullptr && input.elements() != 0;
    inputs_.push_back({.name = std::move(name), .is_from_shapes = is_from_shapes});
    assumed_.push_back(assumed_by_placement(input, claim_.model->has_open_dimensions()));
  }
  bind();
}

Status FusedKernel::compute(OrtKernelContext* context) {
  Status status;
  try {
    for (std::size_t at = 0; at < inputs_.size(); ++at)
      inputs_[at].value = live_value_of(ask<const OrtValue*>(api->KernelContext_GetInput, context, at));
    session_->note_inputs(inputs_);
    if (!is_compiled_for_inputs()) status = compile_for_inputs();
    if (status.ok()) status = run(context);
  } catch (const std::runtime_error& error) {
    status = op_failed("{}", error.what());
  }
  return status.ok() ? status : session_->graph().end_inference(std::move(status));
}

bool FusedKernel::is_compiled_for_inputs() const {
  return std::ranges::equal(
      assumed_, inputs_, [](const source::Tensor& assumed, const PartitionInput& input) {
        return !assumed.has_run_time_shape && assumed.shape == input.value.shape &&
               (!assumed.data || std::ranges::equal(assumed.data->bytes(), input.value.bytes));
      });
}

Status FusedKernel::compile_for_inputs() {
  auto resized = std::make_shared<const NamedGraph>(
      claim_.model->build_partition(node_numbers_, inputs_, output_names_));
  const source::Subgraph& main = resized->graph->main();
  frameworks::NodeList nodes;
  for (const source::NodeIndex index : main.nodes.indices()) {
    nodes.push_back(index);
    // A mock's answers were about the nodes as they were placed, so the rules cannot replace them.
    if (!main.nodes[index].runs() || !claim_.support.overrides.empty()) continue;
    const auto rejection = frameworks::check_support(claim_.support, {main, index});
    if (rejection && !frameworks::supports_function_body(claim_.support, {main, index})) {
      return op_failed("with these input shapes, the device does not support {}: {}",
                       describe(main.nodes[index]), rejection->text);
    }
  }
  NNEMU_TRY(session_->graph().recompile(claim_.partition, resized->graph, std::move(nodes)));
  claim_.graph = std::move(resized);
  assumed_.clear();
  for (const PartitionInput& input : inputs_)
    assumed_.push_back(input.is_from_shapes ? constant_from({}, input.value)
                                            : source::Tensor{.shape = input.value.shape});
  bind();
  return {};
}

void FusedKernel::bind() {
  const source::LoweredNodes& lowered = claim_.partition.lowered;
  const auto& tensors = claim_.graph->tensors;
  std::map<source::TensorIndex, std::size_t> positions;
  for (std::size_t at = 0; at < inputs_.size(); ++at) {
    if (const auto found = tensors.find(inputs_[at].name); found != tensors.end())
      positions[found->second] = at;
  }
  input_positions_.clear();
  for (const source::TensorIndex input : lowered.inputs) {
    const auto found = positions.find(input);
    if (found == positions.end()) {
      throw std::runtime_error(fmt::format(
          "ONNX Runtime does not pass '{}' to its partition; please report this bug", tensor(input).name));
    }
    input_positions_.push_back(found->second);
  }

  destinations_.clear();
  for (const std::string& name : output_names_) {
    Destination& destination = destinations_.emplace_back(Destination{tensors.at(name)});
    if (const auto found = std::ranges::find(lowered.outputs, destination.tensor);
        found != lowered.outputs.end()) {
      destination.position = found - lowered.outputs.begin();
    } else {
      destination.constant =
          source::constant_value(claim_.graph->graph, destination.tensor, source::Target::kInternal).bytes;
    }
  }

  outputs_.assign(lowered.outputs.size() + lowered.states.size(), {});
  states_.clear();
  for (const source::State& state : lowered.states) states_.push_back(state.first_value.bytes);
}

Status FusedKernel::run(OrtKernelContext* context) {
  const source::LoweredNodes& lowered = claim_.partition.lowered;
  const auto has_fixed_shape = [&](const Destination& destination) {
    return !destination.position || !tensor(destination.tensor).has_run_time_shape;
  };
  std::vector<std::span<std::byte>> inputs;
  inputs.reserve(input_positions_.size() + states_.size());
  for (const std::size_t at : input_positions_) inputs.push_back(inputs_[at].value.bytes);
  inputs.insert(inputs.end(), states_.begin(), states_.end());

  for (DelegatedGraph::Output& output : outputs_) output.bytes = {};
  for (std::size_t at = 0; at < destinations_.size(); ++at) {
    const Destination& destination = destinations_[at];
    if (!has_fixed_shape(destination)) continue;
    const std::span<std::byte> bytes = allocate_output(context, at, tensor(destination.tensor).shape);
    if (destination.position) {
      outputs_[*destination.position].bytes = bytes;
    } else {
      NNEMU_TRY(copy_to_output(destination.constant, bytes));
    }
  }
  // States and empty tensors are written to buffers of our own.
  for (std::size_t at = 0; at < outputs_.size(); ++at) {
    DelegatedGraph::Output& output = outputs_[at];
    const OperandType& type = lowered.model->operands[lowered.model->outputs[at]].type;
    if (!output.bytes.empty() || !type.has_known_size()) continue;
    output.storage.resize(type.bytes());
    output.bytes = output.storage;
  }

  NNEMU_TRY(session_->graph().run(claim_.partition, inputs, outputs_));

  for (std::size_t at = 0; at < states_.size(); ++at)
    states_[at].swap(outputs_[lowered.outputs.size() + at].storage);
  for (std::size_t at = 0; at < destinations_.size(); ++at) {
    const Destination& destination = destinations_[at];
    if (has_fixed_shape(destination)) continue;
    const DelegatedGraph::Output& output = outputs_[*destination.position];
    // A compiled model carries a scalar as a list of one.
    const bool is_scalar = claim_.model->is_scalar(output_names_[at]) && output.shape == Dimensions{1};
    NNEMU_TRY(
        copy_to_output(output.bytes, allocate_output(context, at, is_scalar ? Dimensions{} : output.shape)));
  }
  return {};
}

}  // namespace nnemu::onnxruntime
