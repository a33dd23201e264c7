#include "runtime/execution/computation.h"

#include <algorithm>
#include <cstring>
#include <new>
#include "runtime/device/execute_call.h"
#include "runtime/execution/returned_shapes.h"
#include "runtime/memory/memory.h"
#include "runtime/partition/partitioner.h"

namespace nnemu {
namespace {

bool has_output_of_unknown_size(const Block& block, Frame& frame, const Step& step) {
  return std::ranges::any_of(step.outputs, [&](BoundaryIndex index) {
    const OperandType& type = block.operand(index).type;
    const Value& value = *frame.values[index];
    return !value.omitted && !type.has_known_size() &&
           !type.with_dimensions(value.dimensions).has_known_size();
  });
}

// Drivers below feature level 3 cannot report output shapes, so the runtime rejects such a step itself.
bool needs_higher_feature_level(const Block& block, Frame& frame, const Step& step) {
  return step.device->level() < FeatureLevel::k3 && has_output_of_unknown_size(block, frame, step);
}

Status copy_loop_result(const Value& from, Value& to, std::size_t bytes) {
  if (to.omitted) return {};
  if (from.data == nullptr || to.data == nullptr) {
    return op_failed("the runtime cannot copy a result of WHILE that is omitted or that a driver owns");
  }
  std::memmove(to.data, from.data, bytes);
  to.hash = from.hash;
  return {};
}

}  // namespace

Computation::StepAnswer Computation::as_answer(const Status& failed) {
  return {to_driver_status(failed.code()), {}, std::string(failed.message())};
}

Computation::Computation(const Compilation& compilation, Workspace& workspace,
                         const ExecutionSettings& settings)
    : compilation_(compilation),
      plan_(compilation.plan()),
      workspace_(workspace),
      settings_(settings),
      scheduler_(compilation.runtime().scheduler()) {}

void Computation::begin() {
  deadline_ = deadline_after(scheduler_, settings_.timeout);
  burst_ = nullptr;
  fell_back_ = fenced_ = false;
  timing_ = {};
  if (last_launch_.query) last_launch_ = {};
}

// This is not a coroutine, because allocating its frame would add a tenth to the cost of a small execution.
Task<Computation::Outcome> Computation::run(Burst* burst) {
  burst_ = burst;
  Outcome outcome = set_up();
  if (!outcome.status.ok()) return recover(std::move(outcome));
  return run_block(plan_.main);
}

// Runs the whole model on the CPU after a failure, if that is allowed and may succeed.
Task<Computation::Outcome> Computation::recover(Outcome outcome) {
  if (outcome.can_retry_on_cpu && compilation_.allows_fallback())
    outcome.status = co_await run_whole_model_on_cpu(outcome);
  co_return outcome;
}

Computation::Outcome Computation::set_up() {
  try {
    workspace_.begin_computation();
  } catch (const std::bad_alloc&) {
    return {failure(ResultCode::kOutOfMemory, "there is no memory for the values that pass between steps")};
  }
  for (const Direction direction : {Direction::kInput, Direction::kOutput}) {
    for (const Value& value : workspace_.arguments(direction)) {
      if (value.data != nullptr || value.omitted || is_driver_owned(value)) continue;
      // A driver would report a general failure here. Only the CPU reports UNMAPPABLE.
      const bool reaches_cpu =
          compilation_.allows_fallback() ||
          (plan_.single_device && std::get<Step>(plan_.main.stages.front()).device->is_cpu());
      return {failure(reaches_cpu ? ResultCode::kUnmappable : ResultCode::kOpFailed,
                      "the memory of an {} cannot be mapped", name_of(direction))};
    }
  }
  if (settings_.reusable && plan_.single_device && !reusable_ && burst_ == nullptr) {
    const Step& step = std::get<Step>(plan_.main.stages.front());
    auto created = step.device->create_reusable(
        step.prepared, bind(step, workspace_.frame(plan_.main), workspace_.call(step)));
    if (!created.ok()) return failure_of(step, created.status());
    reusable_ = std::move(*created);
  }
  return {};
}

Task<Computation::Outcome> Computation::run_block(const Block& block) {
  Frame& frame = workspace_.frame(block);
  for (const Stage& stage : block.stages) {
    if (abandoned_) co_return Outcome{abandoned_error()};
    const Step* step = std::get_if<Step>(&stage);
    // The task that finishes this stage. It is awaited in one place, after the branches.
    std::optional<Task<Outcome>> remaining_work;
    if (step == nullptr) {
      const auto& interpreted = std::get<Interpreted>(stage);
      remaining_work =
          interpreted.is_loop ? interpret_while(block, frame, interpreted) : interpret_if(frame, interpreted);
    } else if (fenced_) {
      remaining_work = launch_step(block, *step);
    } else if (needs_higher_feature_level(block, frame, *step)) {
      remaining_work =
          handle_answer(block, *step, as_answer(op_failed("outputs of unknown size need feature level 3")));
    } else {
      Connection::ExecuteCall call(*step->device, route_to(*step),
                                   bind(*step, frame, workspace_.call(*step)));
      StepAnswer& answer = co_await call;
      timing_ = answer.value.timing;
      // The common case is a success with no shapes to record, which needs no further coroutine.
      if (answer.status == DriverStatus::kNone && answer.value.shapes.empty() && !step->has_unknown_outputs)
        continue;
      remaining_work = handle_answer(block, *step, std::move(answer));
    }
    Task<Outcome>& task = *remaining_work;
    Outcome outcome = co_await task;
    if (outcome.status.ok()) continue;
    if (&block == &plan_.main && !fenced_) outcome = co_await recover(outcome);
    co_return outcome;
  }
  co_return Outcome();
}

Connection::Route Computation::route_to(const Step& step) const {
  return {reusable_ ? reusable_.get() : step.prepared.get(),
          burst_ != nullptr ? burst_->channel(step) : nullptr, settings_.reusable};
}

ExecuteRequest& Computation::bind(const Step& step, Frame& frame, StepCall& call) const {
  if (!call.arguments_valid) workspace_.bind_arguments(step, frame, settings_.track_hashes, call);
  ExecuteRequest& request = call.request;
  request.deadline = deadline_;
  request.loop_timeout = settings_.loop_timeout;
  request.measure_timing = settings_.measure_timing;
  request.timing_only = settings_.timing_only;
  request.attributes = settings_.attributes;
  request.origin = settings_.origin;
  return request;
}

Task<Computation::StepAnswer> Computation::execute(const Block& block, const Step& step) {
  Connection::ExecuteCall call(*step.device, route_to(step),
                               bind(step, workspace_.frame(block), workspace_.call(step)));
  StepAnswer& answer = co_await call;
  timing_ = answer.value.timing;
  co_return std::move(answer);
}

Computation::Outcome Computation::failure_of(const Step& step, Status status) const {
  const bool was_the_whole_model_on_the_cpu = plan_.single_device && step.device->is_cpu();
  return {std::move(status), !was_the_whole_model_on_the_cpu, step.device};
}

// Handles a step's answer. It runs the step again if a temporary had to grow, and runs it on the CPU if the
// device failed and fallback is allowed.
Task<Computation::Outcome> Computation::handle_answer(const Block& block, const Step& planned,
                                                      StepAnswer answer) {
  // Once the step has fallen back, this is the copy of it that was prepared for the CPU.
  std::optional<Step> on_cpu;
  for (;;) {
    if (abandoned_) co_return Outcome{abandoned_error()};
    const Step& step = on_cpu ? *on_cpu : planned;
    const bool succeeded = answer.status == DriverStatus::kNone;
    Status status = step.device->to_status(Call::kExecute, answer.status, answer.reason);
    bool run_again = false;

    if (succeeded || answer.status == DriverStatus::kOutputInsufficientSize) {
      const Result<ShapeUpdate> update =
          apply_returned_shapes(block, workspace_.frame(block), step, succeeded, answer.value.shapes);
      if (!update.ok()) {
        status = update.status().within("execute on " + step.device->name());
        if (plan_.single_device) co_return Outcome{status, fenced_ && !step.device->is_cpu(), step.device};
      } else if (update->empty_tensor_is_read) {
        co_return failure_of(step, op_failed("an empty tensor cannot pass from a step on {} to the next",
                                             step.device->name()));
      } else if (succeeded) {
        co_return Outcome();
      } else if (fenced_) {
        co_return failure_of(step, status);
      } else if (update->model_output_too_small) {
        co_return Outcome{status};
      } else if (!update->temporary_grew) {
        co_return Outcome{
            op_failed("{}, but the returned shapes do not enlarge any buffer", status.message())};
      } else {
        run_again = true;
      }
    }

    if (!run_again) {
      Outcome outcome = failure_of(step, status);
      if (!compilation_.allows_fallback() || plan_.single_device || fenced_ || step.device->is_cpu())
        co_return outcome;
      report_fallback(&planned, outcome);
      Result<Step> moved = co_await prepare_on_cpu(planned);
      if (!moved.ok()) co_return Outcome{moved.status(), true, &compilation_.runtime().cpu()};
      on_cpu = std::move(*moved);
    }
    Task<StepAnswer> again = on_cpu ? execute_on_cpu(block, *on_cpu) : execute(block, planned);
    answer = co_await again;
  }
}

void Computation::report_fallback(const Step* step, const Outcome& outcome) {
  fell_back_ = true;
  FellBack event{.origin = settings_.origin,
                 .whole_model = step == nullptr,
                 .cause = outcome.status,
                 .time = scheduler_.now()};
  if (outcome.failed_device != nullptr) event.device = outcome.failed_device->index();
  compilation_.runtime().observer().fell_back(event);
}

// As on Android, the result is not cached, so every fallback prepares the model again.
Task<Result<Step>> Computation::prepare_on_cpu(Step step) {
  step.device = &compilation_.runtime().cpu();
  const PrepareRequest request{.model = step.model, .origin = settings_.origin};
  auto prepared = co_await step.device->prepare(request);
  if (!prepared.ok()) co_return prepared.status();
  step.prepared = std::move(*prepared);
  co_return step;
}

// The CPU cannot access memory that a driver owns, so such arguments are copied out and back.
Task<Computation::StepAnswer> Computation::execute_on_cpu(const Block& block, const Step& step) {
  Frame& frame = workspace_.frame(block);
  StepCall call;
  ExecuteRequest& request = bind(step, frame, call);
  const std::size_t inputs = step.inputs.size();
  const auto boundary = [&](std::size_t at) {
    return at < inputs ? step.inputs[at] : step.outputs[at - inputs];
  };

  // Each entry is the position of a driver-owned argument, and the host buffer that replaces it.
  std::vector<std::pair<std::size_t, ByteBuffer>> staged;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    Argument& argument = call.arguments[at];
    if (argument.buffer == BufferToken::kNone) continue;
    const Memory& memory = *frame.values[boundary(at)]->memory;
    const OperandType& type = memory.description()->type;
    const std::size_t size = at < inputs ? type.with_dimensions(*argument.dimensions).bytes() : type.bytes();
    if (size == 0)
      co_return as_answer(op_failed("an output in driver memory of unknown shape cannot fall back"));
    const std::span<std::byte> bytes(staged.emplace_back(at, size).second.data(), size);
    // A copy can be corrupted, so the hash of an input does not apply to its copy.
    ContentHash* hash = at < inputs ? nullptr : argument.hash;
    argument = {.data = bytes.data(), .length = size, .dimensions = argument.dimensions, .hash = hash};
    if (at >= inputs) {
      if (hash != nullptr) *hash = ContentHash::kUnknown;
      continue;
    }
    const Status copied = co_await memory.device()->copy_to(*memory.buffer(), bytes);
    if (!copied.ok()) co_return as_answer(copied);
  }

  const Connection::Route route{step.prepared.get()};
  Connection::ExecuteCall execution(*step.device, route, request);
  StepAnswer& answer = co_await execution;

  for (const auto& [at, buffer] : staged) {
    if (at < inputs || answer.status != DriverStatus::kNone) continue;
    Value& value = *frame.values[boundary(at)];
    const std::span<const std::byte> bytes(buffer.data(), buffer.size());
    const Status copied = co_await value.memory->device()->copy_from(
        *value.memory->buffer(), bytes, value.memory->description()->type.dimensions);
    if (copied.ok()) continue;
    value.hash = ContentHash::kUnknown;
    co_return as_answer(copied);
  }
  co_return std::move(answer);
}

Task<Status> Computation::run_whole_model_on_cpu(Outcome outcome) {
  if (abandoned_) co_return abandoned_error();
  report_fallback(nullptr, outcome);
  workspace_.reset_outputs();
  timing_ = {};
  const Result<Step> step =
      co_await prepare_on_cpu(whole_model_step(compilation_.runtime().cpu(), compilation_.model()));
  if (!step.ok()) co_return step.status();

  const StepAnswer answer = co_await execute_on_cpu(plan_.main, *step);
  const bool succeeded = answer.status == DriverStatus::kNone;
  if (succeeded || answer.status == DriverStatus::kOutputInsufficientSize) {
    const Result<ShapeUpdate> update = apply_returned_shapes(plan_.main, workspace_.frame(plan_.main), *step,
                                                             succeeded, answer.value.shapes);
    if (!update.ok()) co_return update.status();
  }
  co_return step->device->to_status(Call::kExecute, answer.status, answer.reason);
}

Task<Result<bool>> Computation::read_condition(const Value& condition) {
  if (const SharedFence fence = last_launch_.fence) {
    const bool clean = co_await Signal(*fence);
    if (!clean) co_return op_failed("the fence before an IF or WHILE ended in error");
  }
  if (condition.data == nullptr)
    co_return op_failed("the runtime cannot read a condition that is omitted or that a driver owns");
  co_return *condition.data != std::byte{0};
}

Task<Computation::Outcome> Computation::interpret_if(Frame& frame, const Interpreted& stage) {
  const Result<bool> condition = co_await read_condition(*frame.values[stage.inputs.front()]);
  if (!condition.ok()) co_return Outcome{condition.status(), true};

  // The blocks are the "then" and "else" branches. A branch's first values are its inputs and then its
  // outputs, which are those of the IF without its condition.
  const Block& branch = stage.blocks[*condition ? 0 : 1];
  auto outer = workspace_.frame(branch).values.begin();
  for (const BoundaryIndex input : std::span(stage.inputs).subspan(1)) *outer++ = frame.values[input];
  for (const BoundaryIndex output : stage.outputs) *outer++ = frame.values[output];
  co_return co_await run_block(branch);
}

Task<Computation::Outcome> Computation::interpret_while(const Block& block, Frame& frame,
                                                        const Interpreted& stage) {
  const Block& condition = stage.blocks[0];
  const Block& body = stage.blocks[1];
  // The values that the next iteration reads. They start as the inputs of the WHILE, and the body's results
  // then replace the leading ones.
  std::vector<Value*> current;
  for (const BoundaryIndex input : stage.inputs) current.push_back(frame.values[input]);
  const auto enter = [&](const Block& inner, std::vector<Temporary>& results) {
    auto outer = std::ranges::copy(current, workspace_.frame(inner).values.begin()).out;
    for (Temporary& result : results) *outer++ = &result;
    return run_block(inner);
  };

  const Time entered = scheduler_.now();
  for (std::size_t iteration = 0;; ++iteration) {
    const Time iteration_began = scheduler_.now();
    std::vector<Temporary>& condition_result = workspace_.frame(condition).results.front();
    Outcome outcome = co_await enter(condition, condition_result);
    if (!outcome.status.ok()) co_return outcome;
    if (scheduler_.now() - entered >= settings_.loop_timeout) {
      co_return Outcome{failure(ResultCode::kMissedDeadlineTransient, "{} exceeded the loop timeout of {}",
                                describe(*block.source, stage.operation), to_string(settings_.loop_timeout))};
    }
    const Result<bool> continues = co_await read_condition(condition_result.front());
    if (!continues.ok()) co_return Outcome{continues.status(), true};
    if (!*continues) break;

    std::vector<Temporary>& results = workspace_.frame(body).results[iteration % 2];
    outcome = co_await enter(body, results);
    if (!outcome.status.ok()) co_return outcome;
    for (std::size_t index = 0; index < results.size(); ++index) current[index] = &results[index];
    const Duration spare = kMinLoopIterationTime - (scheduler_.now() - iteration_began);
    if (spare > Duration::zero()) co_await Sleep(scheduler_, spare);
  }

  for (std::size_t index = 0; index < stage.outputs.size(); ++index) {
    const BoundaryIndex output = stage.outputs[index];
    const Status copied =
        copy_loop_result(*current[index], *frame.values[output], block.operand(output).type.bytes());
    if (!copied.ok()) co_return Outcome{copied, true};
  }
  co_return Outcome();
}

Task<Status> Computation::launch(std::vector<SharedFence> dependencies,
                                 std::optional<Duration> timeout_after_fences) {
  fenced_ = true;
  next_waits_for_ = dependencies;
  timeout_after_fences_ = timeout_after_fences;
  Outcome outcome = set_up();
  if (outcome.status.ok()) outcome = co_await run_block(plan_.main);
  if (outcome.status.ok()) co_return Status();

  // Steps that were already launched still use the buffers, so wait for them.
  if (const SharedFence fence = std::exchange(last_launch_, {}).fence) co_await Signal(*fence);
  Status status = outcome.status;
  if (outcome.can_retry_on_cpu && compilation_.allows_fallback()) {
    status = co_await wait_for_all(dependencies);
    if (status.ok()) status = co_await run_whole_model_on_cpu(outcome);
  }
  if (status.code() == ResultCode::kOutputInsufficientSize) co_return op_failed("{}", status.message());
  co_return status;
}

Task<Computation::Outcome> Computation::launch_step(const Block& block, const Step& step) {
  // The CPU and drivers below feature level 4 take no fences, so the runtime waits for them itself.
  if (step.device->is_cpu() || step.device->level() < FeatureLevel::k4) {
    const Status waited = co_await wait_for_all(std::exchange(next_waits_for_, {}));
    if (!waited.ok()) co_return failure_of(step, waited);
    last_launch_ = {};
    if (timeout_after_fences_) {
      deadline_ =
          std::min(deadline_.value_or(Time::max()), saturating_add(scheduler_.now(), *timeout_after_fences_));
    }
    StepAnswer answer = co_await execute(block, step);
    co_return co_await handle_answer(block, step, std::move(answer));
  }

  Frame& frame = workspace_.frame(block);
  StepCall& call = workspace_.call(step);
  bind(step, frame, call);
  call.request.wait_for = std::exchange(next_waits_for_, {});
  call.request.timeout_after_fences = timeout_after_fences_;
  Result<FencedLaunch> launched = co_await step.device->execute_fenced(*route_to(step).model, call.request);
  if (!launched.ok()) co_return failure_of(step, launched.status());
  // When a driver dies its fence fails immediately, while earlier steps may still be using the buffers.
  launched->fence = not_before(last_launch_.fence, launched->fence);
  last_launch_ = std::move(*launched);
  const SharedFence fence = last_launch_.fence;
  if (!fence) co_return Outcome();
  next_waits_for_.push_back(fence);

  // Android copies an output that was given as a pointer back to the application, so it waits for the work.
  const auto is_pointer = [&](BoundaryIndex output) { return frame.values[output]->is_pointer; };
  if (std::ranges::any_of(step.outputs, is_pointer)) {
    const bool clean = co_await Signal(*fence);
    if (!clean)
      co_return failure_of(step, op_failed("the fence of a step on {} ended in error", step.device->name()));
  }
  co_return Outcome();
}

}  // namespace nnemu
