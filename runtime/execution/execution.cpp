#include "runtime/execution/execution.h"

#include <algorithm>

#include "runtime/execution/workspace_pool.h"

namespace nnemu {

Execution::Execution(std::shared_ptr<const Compilation> compilation)
    : compilation_(std::move(compilation)),
      workspace_(WorkspacePool::of(*compilation_).take()),
      settings_{.origin = {compilation_->client()}},
      computation_(*compilation_, *workspace_, settings_) {}

Execution::~Execution() {
  // A driver that never answered may still hold pointers into the workspace; no other execution gets it.
  if (!in_flight()) WorkspacePool::of(*compilation_).give_back(std::move(workspace_));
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

Status Execution::check_startable(const Burst* burst) const {
  if (burst != nullptr && &burst->compilation() != compilation_.get())
    return bad_data("the burst belongs to another compilation");
  if (burst != nullptr && burst->busy()) return bad_state("the burst is serving another execution");
  if (in_flight()) return bad_state("the execution is in flight");
  if (state_ == State::kCompleted && !settings_.reusable)
    return bad_state("the execution has computed, and is not reusable");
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
  Computation::Ending ending = co_await computation_.run(burst);
  if (burst != nullptr) burst->set_busy(false);
  co_return complete(std::move(ending.status));
}

Result<std::shared_ptr<Event>> Execution::start_compute() {
  NNEMU_TRY(begin(false));
  return launch_in_background();
}

std::shared_ptr<Event> Execution::launch_in_background() {
  const auto ended = std::make_shared<Fence>();
  const auto status = std::make_shared<Status>();  // Its own, since a reusable execution may compute again.
  compilation_->runtime().background().start(compute_in_background(ended, status));
  return std::make_shared<Event>(ended, false, [status] { return *status; });
}

Task<> Execution::compute_in_background(SharedFence ended, std::shared_ptr<Status> status) {
  const std::shared_ptr<Execution> self = shared_from_this();
  Computation::Ending ending = co_await computation_.run(nullptr);
  *status = complete(std::move(ending.status));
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

  // Temporaries can grow only when the runtime sees each step's answer.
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

// A clean fence is trusted without asking the driver.
Status Execution::fenced_status() const {
  const FencedLaunch& launch = computation_.last_launch();
  if (!launch.fence || launch.fence->state() == Fence::State::kSignalled) return {};
  const Answer<FencedTiming> ending = launch.query();
  return failure(ending.status == DriverStatus::kNone ? ResultCode::kOpFailed : to_result_code(ending.status),
                 "the fence ended in error, and its driver says {}{}{}", name_of(ending.status),
                 ending.reason.empty() ? "" : ": ", ending.reason);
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
  if (!settings_.measure_timing) return bad_state("the execution was not told to measure time");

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

}  // namespace nnemu
