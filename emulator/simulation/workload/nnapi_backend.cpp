#include "emulator/simulation/workload/nnapi_backend.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "emulator/models/loaded_model.h"
#include "emulator/simulation/devices/memory/memory_contents.h"
#include "runtime/execution/execution.h"
#include "runtime/memory/descriptor.h"
#include "runtime/operations/analysis.h"

namespace nnemu {
namespace {

// Returns true if the input values decide which operations run or how large they are, and therefore the time.
bool time_depends_on_values(const Model& model) {
  const auto is_sized_at_run_time = [](const Operand& operand) {
    // This comparison selects temporaries, inputs and outputs.
    return operand.lifetime <= Lifetime::kOutput && !operand.type.has_known_size();
  };
  const auto is_custom = [](const Operation& operation) { return operation.code == OperationCode::kCustom; };
  // A custom operator cannot be computed, so a model that has one is only timed.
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
  // NNAPI accepts a timeout only for a compilation with exactly one named device, so any other runs without
  // it.
  if (stream.timeout && execution.compilation().require_one_device("a timeout").ok())
    NNEMU_TRY(execution.set_timeout(*stream.timeout));
  if (stream.loop_timeout) NNEMU_TRY(execution.set_loop_timeout(*stream.loop_timeout));
  return execution.set_reusable(true);
}

// Returns a device that owns the memory of one of the execution's arguments, or null if none does.
const Connection* owner_of_arguments(const Execution& execution) {
  for (const std::span<const Value> arguments : {execution.inputs(), execution.outputs()}) {
    for (const Value& argument : arguments) {
      if (argument.memory && argument.memory->buffer() != nullptr) return argument.memory->device();
    }
  }
  return nullptr;
}

class NnapiExecution final : public ReusableExecution {
 public:
  // `burst` may be null.
  NnapiExecution(const BackendContext& context, std::shared_ptr<const Compilation> compilation, Burst* burst,
                 InputSet& inputs)
      : ReusableExecution(compilation->plan(), inputs),
        devices_(context.devices),
        reservation_(context.limits, context.stream),
        values_(context.values()),
        compilation_(std::move(compilation)),
        burst_(burst),
        execution_(std::make_shared<Execution>(compilation_)),
        timing_only_(values_ == Values::kNever && !time_depends_on_values(*compilation_->model())) {}

  Task<Status> set_up(const StreamSpec& stream);
  void change_inputs(InputSet& inputs) override;

  Task<Status> compute(std::uint64_t number) override {
    begin(number);
    return execution_->compute(burst_);
  }
  Task<Result<std::shared_ptr<Event>>> launch(std::uint64_t number, std::shared_ptr<Event> after) override {
    begin(number);
    std::vector<std::shared_ptr<Event>> dependencies;
    if (after) dependencies.push_back(std::move(after));
    return execution_->start_compute_after(std::move(dependencies), Duration::zero());
  }

  Task<Status> fetch_outputs() override;
  bool fell_back() const override { return execution_->fell_back(); }
  bool fell_back_while_running() const override { return fell_back() && !compilation_->fell_back(); }
  std::vector<cpu::Tensor> read_outputs() const override;

 private:
  bool can_change_to(InputSet& inputs) const override;
  void begin(std::uint64_t number);
  Task<Status> set_input(std::size_t index, const cpu::Tensor& input, MemoryPlace place);
  Task<Status> set_output(std::size_t index, const StreamSpec& stream);
  Task<Result<std::shared_ptr<Memory>>> allocate_for(Direction direction, std::size_t index,
                                                     const Dimensions& dimensions);

  const VirtualDevices& devices_;
  WorkloadLimits::MemoryReservation reservation_;
  Values values_;
  std::shared_ptr<const Compilation> compilation_;
  Burst* burst_;
  std::shared_ptr<Execution> execution_;
  // It is empty if the inputs are on the host, where the execution points into its InputSet.
  std::vector<std::shared_ptr<Memory>> device_inputs_;
  std::vector<std::shared_ptr<Memory>> host_outputs_;
  std::vector<std::shared_ptr<Memory>> device_outputs_;
  bool timing_only_;  // If true, host buffers are never touched, so they use no physical memory.
  bool outputs_sized_by_reference_ = false;
};

Task<Status> NnapiExecution::set_up(const StreamSpec& stream) {
  const Model& model = *compilation_->model();
  reservation_.add(workspace_bytes(compilation_->plan(), timing_only_));
  Status status = apply_limits(*execution_, stream);
  for (std::size_t index = 0; status.ok() && index < model.inputs.size(); ++index) {
    status = co_await set_input(index, inputs_->inputs()[index], stream.memory);
  }
  for (std::size_t index = 0; status.ok() && index < model.outputs.size(); ++index) {
    status = co_await set_output(index, stream);
  }
  if (!status.ok()) co_return status;

  if (values_ != Values::kAlways) execution_->track_hashes(inputs_->input_hashes());
  execution_->set_timing_only(timing_only_);
  hashed_outputs_ = execution_->outputs();
  memory_owner_ = owner_of_arguments(*execution_);
  must_fetch_outputs_ = !device_outputs_.empty();
  co_return status;
}

Task<Result<std::shared_ptr<Memory>>> NnapiExecution::allocate_for(Direction direction, std::size_t index,
                                                                   const Dimensions& dimensions) {
  MemoryDescriptor descriptor;
  Status status = descriptor.add_role({compilation_, direction, index}, 1);
  if (status.ok()) status = descriptor.set_dimensions(dimensions);
  if (status.ok()) status = descriptor.finish();
  if (!status.ok()) co_return status;
  co_return co_await descriptor.allocate();
}

Task<Status> NnapiExecution::set_input(std::size_t index, const cpu::Tensor& input, MemoryPlace place) {
  const Model& model = *compilation_->model();
  const OperandType* type = model.operands[model.inputs[index]].type.has_known_size() ? nullptr : &input.type;
  if (place == MemoryPlace::kHost)
    co_return execution_->set_argument(Direction::kInput, index, type, input.bytes.data(),
                                       input.bytes.size());
  reservation_.add(input.bytes.size());
  const auto memory = co_await allocate_for(Direction::kInput, index, input.type.dimensions);
  if (!memory.ok()) co_return memory.status();
  device_inputs_.push_back(*memory);
  const std::shared_ptr<Memory> staged = Memory::on_host(input.bytes.size());
  std::copy_n(input.bytes.data(), input.bytes.size(), staged->data(Direction::kOutput));
  const Status copied = co_await copy_memory(staged, *memory);
  co_return copied.ok() ? execution_->set_argument(Direction::kInput, index, type, *memory, 0, 0) : copied;
}

Task<Status> NnapiExecution::set_output(std::size_t index, const StreamSpec& stream) {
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
    // The output needs one buffer on the device, and one on the host to be copied into.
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

bool NnapiExecution::can_change_to(InputSet& inputs) const {
  const auto same_shapes = [](std::span<const cpu::Tensor> a, std::span<const cpu::Tensor> b) {
    return std::ranges::equal(a, b, [](const cpu::Tensor& first, const cpu::Tensor& second) {
      return first.type.dimensions == second.type.dimensions;
    });
  };
  if (!same_shapes(inputs.inputs(), inputs_->inputs())) return false;
  if (!outputs_sized_by_reference_) return true;
  const std::vector<cpu::Tensor>* present = inputs_->reference();
  const std::vector<cpu::Tensor>* wanted = inputs.reference();
  return present != nullptr && wanted != nullptr && same_shapes(*present, *wanted);
}

void NnapiExecution::change_inputs(InputSet& inputs) {
  if (timing_only_) return;
  // If an input in device memory differs from what was sent, a fault has corrupted it, and the current inputs
  // are kept.
  for (std::size_t index = 0; index < device_inputs_.size(); ++index) {
    const Memory& buffer = *device_inputs_[index];
    if (buffer.buffer() == nullptr) continue;
    const std::span<const std::byte> held = contents_of(buffer, devices_);
    const std::vector<std::byte>& sent = inputs_->inputs()[index].bytes;
    if (held.size() != sent.size() || std::memcmp(held.data(), sent.data(), sent.size()) != 0) return;
  }
  for (std::size_t index = 0; index < inputs.inputs().size(); ++index) {
    const std::vector<std::byte>& bytes = inputs.inputs()[index].bytes;
    if (device_inputs_.empty()) {
      execution_->move_input(index, bytes.data());
    } else {
      std::copy_n(bytes.data(), bytes.size(), contents_of(*device_inputs_[index], devices_).data());
    }
  }
  inputs_ = &inputs;
  if (values_ != Values::kAlways) execution_->track_hashes(inputs.input_hashes());
}

void NnapiExecution::begin(std::uint64_t number) {
  execution_->set_number(number);
  if (values_ != Values::kAlways) return;
  // An output that is never written must not keep the previous correct result.
  for (const std::shared_ptr<Memory>& output : host_outputs_)
    std::memset(output->data(Direction::kOutput), 0xff, output->size());
}

Task<Status> NnapiExecution::fetch_outputs() {
  for (std::size_t index = 0; index < device_outputs_.size(); ++index) {
    const std::size_t size = device_outputs_[index]->size();
    if (size != host_outputs_[index]->size()) host_outputs_[index] = Memory::on_host(size);
    Status copied = co_await copy_memory(device_outputs_[index], host_outputs_[index]);
    if (!copied.ok()) co_return copied;
  }
  co_return Status();
}

std::vector<cpu::Tensor> NnapiExecution::read_outputs() const {
  const Model& model = *compilation_->model();
  std::vector<cpu::Tensor> outputs;
  for (std::size_t index = 0; index < host_outputs_.size(); ++index) {
    outputs.push_back(snapshot(model.operands[model.outputs[index]].type, execution_->outputs()[index],
                               host_outputs_[index]->data(Direction::kInput)));
  }
  return outputs;
}

class NnapiCompilation final : public CompiledModel {
 public:
  explicit NnapiCompilation(const BackendContext& context) : context_(context) {}
  ~NnapiCompilation() override { idle_executions.clear(); }

  Task<Result<std::unique_ptr<ReusableExecution>>> create_execution(InputSet& inputs) override {
    auto execution =
        std::make_unique<NnapiExecution>(context_, compilation, burst ? &*burst : nullptr, inputs);
    const Status ready = co_await execution->set_up(context_.stream);
    if (!ready.ok()) co_return ready;
    co_return std::unique_ptr<ReusableExecution>(std::move(execution));
  }

  std::shared_ptr<Compilation> compilation;
  std::optional<Burst> burst;

 private:
  const BackendContext& context_;
};

class NnapiBackend final : public Backend {
 public:
  explicit NnapiBackend(BackendContext context) : context_(std::move(context)) {}

  Task<std::shared_ptr<CompiledModel>> compile(Targets targets, Status earlier_failure) override {
    const StreamSpec& stream = context_.stream;
    const auto compiled = std::make_shared<NnapiCompilation>(context_);
    const Result<std::shared_ptr<Compilation>> compilation =
        configure(targets == Targets::kOnError ? *stream.on_error.devices : stream.devices);
    compiled->status = compilation.status();
    if (compilation.ok()) {
      compiled->compilation = *compilation;
      compiled->compilation->set_earlier_failure(std::move(earlier_failure));
      compiled->status = co_await compiled->compilation->finish();
    } else {
      const Time now = context_.runtime.scheduler().now();
      context_.runtime.observer().compilation_ended({.client = context_.client,
                                                     .model = stream.model->model,
                                                     .status = compiled->status,
                                                     .began = now,
                                                     .ended = now});
    }
    if (compiled->status.ok() && stream.mode == Mode::kBurst) compiled->burst.emplace(compiled->compilation);
    co_return compiled;
  }

 private:
  Result<std::shared_ptr<Compilation>> configure(const std::vector<std::string>& devices) const {
    std::vector<Connection*> listed;
    for (const std::string& name : devices) {
      listed.push_back(context_.runtime.find_device(name));
      if (listed.back() == nullptr)
        return bad_data("{} is not among the devices, because it failed to connect", name);
    }
    const StreamSpec& stream = context_.stream;
    auto compilation =
        std::make_shared<Compilation>(context_.runtime, stream.model->model, context_.client, listed);
    NNEMU_TRY(compilation->set_preference(stream.preference));
    NNEMU_TRY(compilation->set_priority(stream.priority));
    if (context_.cache) NNEMU_TRY(compilation->set_caching(*context_.cache));
    return compilation;
  }

  BackendContext context_;
};

}  // namespace

std::unique_ptr<Backend> make_nnapi_backend(BackendContext context) {
  return std::make_unique<NnapiBackend>(std::move(context));
}

}  // namespace nnemu
