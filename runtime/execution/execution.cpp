#include "runtime/execution/execution.h"

#include <algorithm>
#include "runtime/execution/workspace_pool.h"
#include "runtime/validation/operand_rules.h"

namespace nnemu {
namespace {

// Compares only the shape, because Android does not check the type code, scale or zero point here.
Status check_repeats_known_shape(const OperandType& given, const OperandType& declared) {
  if (declared.dimensions.empty()) return {};
  if (given.rank() == declared.rank() &&
      merge_dimensions(given.dimensions, declared.dimensions) == given.dimensions)
    return {};
  return bad_data("its shape {} does not match the model's, {}", to_string(given.dimensions),
                  to_string(declared.dimensions));
}

std::string describe_argument(Direction direction, std::size_t index) {
  return fmt::format("{} {}", name_of(direction), index);
}

}  // namespace

Execution::Execution(std::shared_ptr<const Compilation> compilation)
    : compilation_(std::move(compilation)),
      workspace_(WorkspacePool::of(*compilation_).take()),
      settings_{.origin = {compilation_->client()}},
      computation_(*compilation_, *workspace_, settings_) {}

Execution::~Execution() {
  // A driver that never answered may still hold pointers into the workspace, so it must not be reused.
  if (!in_flight()) WorkspacePool::of(*compilation_).release(std::move(workspace_));
}

Status Execution::check_preparing() const {
  return state_ == State::kPreparing
             ? Status()
             : bad_state("the execution has been started, and can no longer be changed");
}

Status Execution::set_measure_timing(bool measure) {
  NNEMU_TRY(compilation_->require_one_device("measuring time"));
  NNEMU_TRY(check_preparing());
  settings_.measure_timing = measure;
  return {};
}

Status Execution::set_timeout(Duration timeout) {
  NNEMU_TRY(compilation_->require_one_device("a timeout"));
  NNEMU_TRY(check_preparing());
  settings_.timeout = timeout;
  return {};
}

Status Execution::set_loop_timeout(Duration timeout) {
  NNEMU_TRY(check_preparing());
  settings_.loop_timeout = std::min(timeout, kMaximumLoopTimeout);
  return {};
}

Status Execution::set_reusable(bool reusable) {
  NNEMU_TRY(check_preparing());
  settings_.reusable = reusable;
  return {};
}

Status Execution::enable_padding(bool enable) {
  NNEMU_TRY(check_preparing());
  if (any_argument_tried_) return bad_state("padding must be chosen before any input or output is set");
  padding_enabled_ = enable;
  return {};
}

Status Execution::add_extension_attribute(ExtensionAttribute attribute) {
  NNEMU_TRY(compilation_->require_one_device("an extension attribute"));
  NNEMU_TRY(check_preparing());
  return add_attribute(settings_.attributes, std::move(attribute));
}

void Execution::set_number(std::uint64_t number) { settings_.origin.execution = number; }

void Execution::set_timing_only(bool timing_only) { settings_.timing_only = timing_only; }

void Execution::track_hashes(std::span<const ContentHash> input_hashes) {
  NNEMU_ASSERT(input_hashes.size() == workspace_->inputs.size());
  settings_.track_hashes = true;
  for (std::size_t index = 0; index < input_hashes.size(); ++index)
    workspace_->inputs[index].hash = input_hashes[index];
}

void Execution::move_input(std::size_t index, const std::byte* data) {
  Value& input = workspace_->inputs[index];
  if (input.omitted || input.data == data) return;
  input.data = const_cast<std::byte*>(data);
  workspace_->unbind_arguments();
}

Status Execution::check_startable(const Burst* burst) const {
  if (burst != nullptr && &burst->compilation() != compilation_.get())
    return bad_data("the burst belongs to another compilation");
  if (burst != nullptr && burst->busy()) return bad_state("the burst is in use by another execution");
  if (in_flight()) return bad_state("the execution is in flight");
  if (state_ == State::kCompleted && !settings_.reusable)
    return bad_state("the execution has already run and is not reusable");
  return {};
}

Status Execution::begin(bool fenced, const Burst* burst) {
  NNEMU_TRY(check_startable(burst));
  state_ = State::kInFlight;
  computation_.begin();
  const bool all_set = arguments_set_ == workspace_->inputs.size() + workspace_->outputs.size();
  Status ready = all_set ? Status() : check_arguments_are_set();
  if (ready.ok() && uses_descriptor_memory_ && !fenced) ready = check_input_memories();
  if (!ready.ok()) {
    state_ = State::kCompleted;
    status_ = ready;
  }
  return ready;
}

Status Execution::complete(Status status) {
  state_ = State::kCompleted;
  status_ = uses_descriptor_memory_ ? record_output_memories(std::move(status)) : std::move(status);
  return status_;
}

Task<Status> Execution::compute(Burst* burst) {
  Status status = begin(false, burst);
  if (!status.ok()) co_return status;
  if (burst != nullptr) burst->set_busy(true);
  Computation::Outcome outcome = co_await computation_.run(burst);
  if (burst != nullptr) burst->set_busy(false);
  co_return complete(std::move(outcome.status));
}

Result<std::shared_ptr<Event>> Execution::start_compute() {
  NNEMU_TRY(begin(false));
  return launch_in_background();
}

std::shared_ptr<Event> Execution::launch_in_background() {
  const auto ended = std::make_shared<Fence>();
  // The event needs its own copy of the status, because a reusable execution may compute again.
  const auto status = std::make_shared<Status>();
  compilation_->runtime().background().start(compute_in_background(ended, status));
  return std::make_shared<Event>(ended, false, [status] { return *status; });
}

Task<> Execution::compute_in_background(SharedFence ended, std::shared_ptr<Status> status) {
  const std::shared_ptr<Execution> self = shared_from_this();
  Computation::Outcome outcome = co_await computation_.run(nullptr);
  *status = complete(std::move(outcome.status));
  ended->signal();
  co_return Done();
}

Task<Result<std::shared_ptr<Event>>> Execution::start_compute_after(
    std::vector<std::shared_ptr<Event>> dependencies, Duration duration) {
  const std::shared_ptr<Execution> self = shared_from_this();
  std::vector<SharedFence> fences;
  for (const std::shared_ptr<Event>& dependency : dependencies) {
    if (SharedFence fence = dependency->sync_fence()) {
      fences.push_back(std::move(fence));
    } else {
      [[maybe_unused]] const Status ignored_as_on_android = co_await dependency->wait();
    }
  }

  // A temporary can grow only if the runtime sees each step's answer, so such a plan cannot run fenced.
  if (compilation_->plan().has_dynamic_temporaries) {
    const Status waited = co_await wait_for_all(fences);
    if (!waited.ok()) co_return waited;
    co_return start_compute();
  }

  Status status = begin(true);
  if (!status.ok()) co_return status;
  const std::optional<Duration> limit = duration == Duration::zero() ? std::nullopt : std::optional(duration);
  if (limit) status = compilation_->require_one_device("a duration");
  if (status.ok()) status = check_outputs_have_known_size();
  if (status.ok()) status = co_await computation_.launch(fences, limit);
  if (!status.ok()) co_return complete(status);

  SharedFence ended = computation_.last_launch().fence;
  const bool is_sync_fence = ended != nullptr;
  if (!is_sync_fence) {
    ended = std::make_shared<Fence>();
    ended->signal();
  }
  co_return std::make_shared<Event>(ended, is_sync_fence,
                                    [self] { return self->complete(self->fenced_status()); });
}

// A fence that signalled without an error means success, and the driver is not queried.
Status Execution::fenced_status() const {
  const FencedLaunch& launch = computation_.last_launch();
  if (!launch.fence || launch.fence->state() == Fence::State::kSignalled) return {};
  const Answer<FencedTiming> outcome = launch.query();
  return failure(
      outcome.status == DriverStatus::kNone ? ResultCode::kOpFailed : to_result_code(outcome.status),
      "the fence ended in error, and its driver reported {}{}{}", name_of(outcome.status),
      outcome.reason.empty() ? "" : ": ", outcome.reason);
}

Result<OutputShape> Execution::output_shape(std::size_t index) const {
  if (state_ != State::kCompleted) return bad_state("the execution has not completed");
  if (!status_.ok() && status_.code() != ResultCode::kOutputInsufficientSize)
    return bad_state("the execution has failed");
  NNEMU_TRY(check_argument_index(*compilation_->model(), Direction::kOutput, index));
  const Value& output = workspace_->outputs[index];
  return OutputShape{output.dimensions, output.sufficient};
}

Result<std::optional<Duration>> Execution::duration(DurationCode code) const {
  if (code < DurationCode::kOnHardware || code > DurationCode::kFencedInDriver) {
    return bad_data("{} is not a duration code", static_cast<int>(code));
  }
  if (state_ != State::kCompleted || !status_.ok())
    return bad_state("the execution has not completed with success");
  if (!settings_.measure_timing) return bad_state("timing measurement was not enabled for this execution");

  FencedTiming timings{computation_.timing(), computation_.timing()};
  if (const auto& query = computation_.last_launch().query) {
    const Answer<FencedTiming> answer = query();
    if (answer.status != DriverStatus::kNone)
      return bad_state("the driver answered the timing query with {}", name_of(answer.status));
    timings = answer.value;
  }
  const Timing& timing = code >= DurationCode::kFencedOnHardware ? timings.fenced : timings.launched;
  const bool on_hardware = code == DurationCode::kOnHardware || code == DurationCode::kFencedOnHardware;
  return on_hardware ? timing.on_hardware : timing.in_driver;
}

bool Execution::fell_back() const { return computation_.fell_back() || compilation().fell_back(); }

Status Execution::outcome() const { return in_flight() ? fenced_status() : status_; }

std::span<const Value> Execution::inputs() const { return workspace_->inputs; }

std::span<const Value> Execution::outputs() const { return workspace_->outputs; }

Status Execution::check_argument(Direction direction, std::size_t index, const OperandType* type,
                                 bool omitted) const {
  NNEMU_TRY(check_preparing());
  const Model& model = *compilation_->model();
  NNEMU_TRY(check_argument_index(model, direction, index));
  const OperandType& declared = model.operands[arguments_of(model, direction)[index]].type;
  Status status;
  if (type != nullptr) {
    OperandType admitted = *type;
    status = validate_operand_type(admitted, &compilation_->runtime().extensions());
    if (status.ok()) status = check_repeats_known_shape(*type, declared);
  }
  if (status.ok() && direction == Direction::kInput && !omitted && !declared.has_known_size()) {
    if (type == nullptr || !declared.with_dimensions(type->dimensions).has_known_size()) {
      status = bad_data("its shape is not fully known in the model, so the whole shape must be given");
    }
  }
  if (status.ok()) return {};
  return status.within(describe_argument(direction, index));
}

Status Execution::set_argument(Direction direction, std::size_t index, const OperandType* type,
                               const void* buffer, std::size_t length) {
  const bool omitted = buffer == nullptr;
  NNEMU_TRY(check_argument(direction, index, type, omitted));
  if (length > kMaxOperandBytes)
    return bad_data("{}: its length does not fit in 32 bits", describe_argument(direction, index));
  auto* data = static_cast<std::byte*>(const_cast<void*>(buffer));
  return store_argument(direction, index, type, data, length, nullptr);
}

Status Execution::set_argument(Direction direction, std::size_t index, const OperandType* type,
                               std::shared_ptr<Memory> memory, std::size_t offset, std::size_t length) {
  NNEMU_TRY(check_argument(direction, index, type, false));
  if (const Status usable = memory->check_use({compilation_, direction, index}, type, offset, length);
      !usable.ok()) {
    return usable.within(describe_argument(direction, index));
  }
  std::byte* data = memory->data(direction);
  if (memory->description()) length = memory->description()->type.bytes();
  return store_argument(direction, index, type, data != nullptr ? data + offset : nullptr, length, memory);
}

Status Execution::store_argument(Direction direction, std::size_t index, const OperandType* type,
                                 std::byte* data, std::size_t length, const std::shared_ptr<Memory>& memory) {
  Value& value = workspace_->arguments(direction)[index];
  if (value.is_set) return bad_state("{} has already been set", describe_argument(direction, index));
  any_argument_tried_ = true;

  const Model& model = *compilation_->model();
  const OperandType& declared = model.operands[arguments_of(model, direction)[index]].type;
  // A size of 0 below means that the size is not known yet.
  const bool given_shape = type != nullptr && declared.is_tensor() && !declared.has_known_size();
  const std::size_t size =
      given_shape ? declared.with_dimensions(type->dimensions).bytes() : declared.bytes();
  const bool from_descriptor = memory && memory->description();
  const bool omitted = !memory && data == nullptr;
  if (omitted != (length == 0) && !from_descriptor) {
    return bad_data("{}: the length must be 0 if the buffer is null, and above 0 otherwise",
                    describe_argument(direction, index));
  }
  const bool has_size = size != 0 && !omitted;
  if (from_descriptor && length == 0) length = size;
  if (has_size && (padding_enabled_ ? length < size : length != size)) {
    return bad_data("{}: its length is {} bytes, but its type needs {}", describe_argument(direction, index),
                    length, size);
  }

  value.data = data;
  value.length = has_size ? size : length;
  value.padding = length - value.length;
  value.dimensions = given_shape ? type->dimensions : declared.dimensions;
  value.memory = memory;
  value.is_set = true;
  value.omitted = omitted;
  value.is_pointer = !memory && !omitted;
  if (direction == Direction::kOutput) workspace_->outputs_as_set[index] = value.dimensions;
  ++arguments_set_;
  uses_descriptor_memory_ |= from_descriptor;
  return {};
}

Status Execution::check_arguments_are_set() const {
  for (const Direction direction : {Direction::kInput, Direction::kOutput}) {
    const std::vector<Value>& values = workspace_->arguments(direction);
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (!values[index].is_set) return bad_data("{} has not been set", describe_argument(direction, index));
    }
  }
  return {};
}

Status Execution::check_input_memories() const {
  for (std::size_t index = 0; index < workspace_->inputs.size(); ++index) {
    const Value& input = workspace_->inputs[index];
    if (!input.memory || !input.memory->description()) continue;
    const std::optional<Dimensions>& contents = input.memory->description()->contents;
    if (!contents) return op_failed("the memory of input {} is uninitialised", index);
    if (*contents != input.dimensions) {
      return op_failed("the memory of input {} holds the shape {}, not {}", index, to_string(*contents),
                       to_string(input.dimensions));
    }
  }
  return {};
}

Status Execution::check_outputs_have_known_size() const {
  const Model& model = *compilation_->model();
  for (std::size_t index = 0; index < model.outputs.size(); ++index) {
    const OperandType& declared = model.operands[model.outputs[index]].type;
    if (workspace_->outputs[index].omitted || declared.has_known_size()) continue;
    if (!declared.with_dimensions(workspace_->outputs_as_set[index]).has_known_size()) {
      return bad_data("output {} has an unknown size, which a fenced execution cannot report", index);
    }
  }
  return {};
}

Status Execution::record_output_memories(Status status) {
  for (const Value& output : workspace_->outputs) {
    if (!status.ok() || !output.memory || !output.memory->description()) continue;
    if (!merge_dimensions(output.dimensions, output.memory->description()->type.dimensions)) {
      status =
          op_failed("an output has the shape {}, which its memory cannot hold", to_string(output.dimensions));
    }
  }
  for (const Value& output : workspace_->outputs) {
    if (!output.memory || !output.memory->description()) continue;
    const Dimensions& created = output.memory->description()->type.dimensions;
    output.memory->set_contents(status.ok() ? merge_dimensions(output.dimensions, created) : std::nullopt);
  }
  return status;
}

}  // namespace nnemu
