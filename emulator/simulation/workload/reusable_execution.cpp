#include "emulator/simulation/workload/reusable_execution.h"

#include <algorithm>
#include <cstring>

#include "runtime/memory/descriptor.h"
#include "runtime/operations/analysis.h"

namespace nnemu {
namespace {

// The buffer size for an output whose size even the reference cannot determine.
constexpr std::size_t kUnknownOutputBytes = 1 << 20;
// An estimate of the memory that the runtime uses for each stage of an execution.
constexpr std::size_t kBytesOfBookkeeping = 512;

// Returns true if the input values decide which operations run or how large they are, and therefore the time.
bool time_depends_on_values(const Model& model) {
  const auto is_sized_at_run_time = [](const Operand& operand) {
    return operand.lifetime <= Lifetime::kOutput && !operand.type.has_known_size();
  };
  const auto is_custom = [](const Operation& operation) { return operation.code == OperationCode::kCustom; };
  if (std::ranges::any_of(model.operations, is_custom)) return false;
  return std::ranges::any_of(model.operands, is_sized_at_run_time) ||
         std::ranges::any_of(ops::static_loads(model), [](const auto& load) { return !load; });
}

// Estimates the memory of one execution, excluding its own inputs and outputs.
std::uint64_t workspace_bytes(const Plan& plan, bool timing_only) {
  std::uint64_t bytes = 0;
  for_each_stage(plan.main, [&](const Block& block, const Stage& stage) {
    bytes += kBytesOfBookkeeping;
    const Step* step = std::get_if<Step>(&stage);
    if (step == nullptr || timing_only) return;
    for (const BoundaryIndex output : step->outputs) {
      const Operand& operand = block.operand(output);
      if (&block != &plan.main || operand.lifetime != Lifetime::kOutput) bytes += operand.type.bytes();
    }
  });
  return bytes;
}

Status apply_limits(Execution& execution, const StreamSpec& stream) {
  if (stream.timeout && execution.compilation().require_one_device("a timeout").ok())
    NNEMU_TRY(execution.set_timeout(*stream.timeout));
  if (stream.loop_timeout) NNEMU_TRY(execution.set_loop_timeout(*stream.loop_timeout));
  return execution.set_reusable(true);
}

}  // namespace

Task<Result<std::unique_ptr<ReusableExecution>>> ReusableExecution::create(
    std::shared_ptr<const Compilation> compilation, const StreamSpec& stream, Options options,
    InputSet& inputs, WorkloadLimits& limits) {
  const Model& model = *compilation->model();
  auto created = std::make_unique<ReusableExecution>(limits, stream);
  created->options_ = options;
  created->inputs_ = &inputs;
  created->timing_only_ = options.values == Values::kNever && !time_depends_on_values(model);
  created->reservation_.add(workspace_bytes(compilation->plan(), created->timing_only_));
  created->compilation_ = compilation;
  created->execution_ = std::make_shared<Execution>(compilation);
  Status status = apply_limits(*created->execution_, stream);
  for (std::size_t index = 0; status.ok() && index < model.inputs.size(); ++index) {
    status = co_await created->set_input(index, inputs.inputs()[index], stream.memory);
  }
  for (std::size_t index = 0; status.ok() && index < model.outputs.size(); ++index) {
    status = co_await created->set_output(index, stream);
  }
  if (!status.ok()) co_return status;

  if (options.values != Values::kAlways) created->execution_->track_hashes(inputs.input_hashes());
  created->execution_->set_timing_only(created->timing_only_);
  co_return std::move(created);
}

Task<Result<std::shared_ptr<Memory>>> ReusableExecution::allocate_for(Direction direction, std::size_t index,
                                                                      const Dimensions& dimensions) {
  MemoryDescriptor descriptor;
  Status status = descriptor.add_role({compilation_, direction, index}, 1);
  if (status.ok()) status = descriptor.set_dimensions(dimensions);
  if (status.ok()) status = descriptor.finish();
  if (!status.ok()) co_return status;
  co_return co_await descriptor.allocate();
}

Task<Status> ReusableExecution::set_input(std::size_t index, const cpu::Tensor& input, MemoryPlace place) {
  const Model& model = *compilation_->model();
  const OperandType* type = model.operands[model.inputs[index]].type.has_known_size() ? nullptr : &input.type;
  if (place == MemoryPlace::kHost) {
    const std::byte* data = input.bytes.data();
    if (options_.inputs_vary && !timing_only_) {
      reservation_.add(input.bytes.size());
      std::byte* const buffer =
          input_buffers_.emplace_back(Memory::on_host(input.bytes.size()))->data(Direction::kOutput);
      std::ranges::copy(input.bytes, buffer);
      data = buffer;
    }
    co_return execution_->set_argument(Direction::kInput, index, type, data, input.bytes.size());
  }
  reservation_.add(input.bytes.size());
  const auto memory = co_await allocate_for(Direction::kInput, index, input.type.dimensions);
  if (!memory.ok()) co_return memory.status();
  input_buffers_.push_back(*memory);
  const std::shared_ptr<Memory> staged = Memory::on_host(input.bytes.size());
  std::ranges::copy(input.bytes, staged->data(Direction::kOutput));
  const Status copied = co_await copy_memory(staged, *memory);
  co_return copied.ok() ? execution_->set_argument(Direction::kInput, index, type, *memory, 0, 0) : copied;
}

Task<Status> ReusableExecution::set_output(std::size_t index, const StreamSpec& stream) {
  const Model& model = *compilation_->model();
  OperandType type = model.operands[model.outputs[index]].type;
  const OperandType* stated = nullptr;
  std::size_t capacity = type.bytes();
  if (!type.has_known_size()) {
    const std::vector<cpu::Tensor>* reference = inputs_->reference();
    outputs_sized_by_reference_ = true;
    // The buffer is twice as large, so that wrong values that change the shape give a wrong result and not an
    // error.
    capacity = reference != nullptr ? 2 * (*reference)[index].bytes.size() + kPreferredAlignment
                                    : kUnknownOutputBytes;
    const bool needs_exact_size = stream.mode == Mode::kFenced || stream.memory == MemoryPlace::kDevice;
    if (needs_exact_size && reference != nullptr && (*reference)[index].type.has_known_size()) {
      type.dimensions = (*reference)[index].type.dimensions;
      stated = &type;
      capacity = type.bytes();
    }
  }
  if (stream.memory == MemoryPlace::kDevice) {
    reservation_.add(2 * capacity);
  } else if (!timing_only_) {
    reservation_.add(capacity);
  }
  // The output is a memory object, because a fenced launch with a plain pointer would block.
  host_outputs_.push_back(Memory::on_host(capacity));
  if (stream.memory == MemoryPlace::kHost) {
    co_return execution_->set_argument(Direction::kOutput, index, stated, host_outputs_.back(), 0, capacity);
  }
  const auto memory = co_await allocate_for(Direction::kOutput, index, type.dimensions);
  if (!memory.ok()) co_return memory.status();
  device_outputs_.push_back(*memory);
  co_return execution_->set_argument(Direction::kOutput, index, stated, *memory, 0, 0);
}

bool ReusableExecution::can_change_to(InputSet& inputs) const {
  const auto same_shapes = [](std::span<const cpu::Tensor> a, std::span<const cpu::Tensor> b) {
    return std::ranges::equal(a, b, [](const cpu::Tensor& first, const cpu::Tensor& second) {
      return first.type.dimensions == second.type.dimensions;
    });
  };
  if ((input_buffers_.empty() && !timing_only_) || !same_shapes(inputs.inputs(), inputs_->inputs()))
    return false;
  if (!outputs_sized_by_reference_) return true;
  const std::vector<cpu::Tensor>* present = inputs_->reference();
  const std::vector<cpu::Tensor>* wanted = inputs.reference();
  return present != nullptr && wanted != nullptr && same_shapes(*present, *wanted);
}

void ReusableExecution::change_inputs(InputSet& inputs, const VirtualDevices& devices) {
  if (timing_only_) return;
  for (std::size_t index = 0; index < input_buffers_.size(); ++index) {
    const Memory& buffer = *input_buffers_[index];
    if (buffer.buffer() == nullptr) continue;
    const std::span<const std::byte> held = contents_of(buffer, devices);
    const std::vector<std::byte>& sent = inputs_->inputs()[index].bytes;
    if (held.size() != sent.size() || std::memcmp(held.data(), sent.data(), sent.size()) != 0) return;
  }
  for (std::size_t index = 0; index < input_buffers_.size(); ++index)
    std::ranges::copy(inputs.inputs()[index].bytes, contents_of(*input_buffers_[index], devices).data());
  inputs_ = &inputs;
  if (options_.values != Values::kAlways) execution_->track_hashes(inputs.input_hashes());
}

void ReusableExecution::poison_outputs() {
  if (options_.values != Values::kAlways) return;
  for (const std::shared_ptr<Memory>& output : host_outputs_)
    std::memset(output->data(Direction::kOutput), 0xff, output->size());
}

Task<Status> ReusableExecution::fetch_outputs() {
  for (std::size_t index = 0; index < device_outputs_.size(); ++index) {
    const std::size_t size = device_outputs_[index]->size();
    if (size != host_outputs_[index]->size()) host_outputs_[index] = Memory::on_host(size);
    Status copied = co_await copy_memory(device_outputs_[index], host_outputs_[index]);
    if (!copied.ok()) co_return copied;
  }
  co_return Status();
}

std::vector<cpu::Tensor> ReusableExecution::read_outputs() const {
  const Model& model = *compilation_->model();
  std::vector<cpu::Tensor> outputs;
  for (std::size_t index = 0; index < host_outputs_.size(); ++index) {
    outputs.push_back(snapshot(model.operands[model.outputs[index]].type, execution_->outputs()[index],
                               host_outputs_[index]->data(Direction::kInput)));
  }
  return outputs;
}

}  // namespace nnemu
