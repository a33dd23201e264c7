#include "runtime/execution/computation.h"

#include <algorithm>
#include <new>

#include "runtime/device/execute_call.h"
#include "runtime/execution/returned_shapes.h"
#include "runtime/memory/memory.h"

namespace nnemu {
namespace {

bool is_on_a_driver(const Value& value) { return value.memory && value.memory->buffer() != nullptr; }

bool has_output_of_unknown_size(const Block& block, Frame& frame, const Step& step) {
  return std::ranges::any_of(step.outputs, [&](BoundaryIndex index) {
    const OperandType& type = block.operand(index).type;
    const Value& value = *frame.values[index];
    return !value.omitted && !type.has_known_size() &&
           !type.with_dimensions(value.dimensions).has_known_size();
  });
}

// The runtime, not the driver, refuses what a driver's level cannot express.
bool is_beyond_its_driver(const Block& block, Frame& frame, const Step& step) {
  return step.device->level() < FeatureLevel::k3 && has_output_of_unknown_size(block, frame, step);
}

// A model's output of unknown size may fill only part of its buffer, and a later step reads no more than
// that.
void trim_to_contents(const Step& step, std::span<Argument> inputs) {
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const OperandType& declared = step.model->operands[step.model->inputs[at]].type;
    Argument& input = inputs[at];
    if (input.data == nullptr || declared.has_known_size()) continue;
    const std::size_t bytes = declared.with_dimensions(*input.dimensions).bytes();
    if (bytes > 0) input.length = std::min(input.length, bytes);
  }
}

}  // namespace

Computation::Executed Computation::as_answer(const Status& failed) {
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

// Not a coroutine of its own, whose frame would be a tenth of the cost of a small execution.
Task<Computation::Ending> Computation::run(Burst* burst) {
  burst_ = burst;
  Ending ending = set_up();
  if (!ending.status.ok()) return recover(std::move(ending));
  return run_block(plan_.main);
}

Task<Computation::Ending> Computation::recover(Ending ending) {
  if (ending.can_retry_on_cpu && compilation_.allows_fallback())
    ending.status = co_await fall_back_in_full(ending);
  co_return ending;
}

Computation::Ending Computation::set_up() {
  try {
    workspace_.begin_computation();
  } catch (const std::bad_alloc&) {
    return {failure(ResultCode::kOutOfMemory, "there is no memory for the values that pass between steps")};
  }
  for (const Direction direction : {Direction::kInput, Direction::kOutput}) {
    for (const Value& value : workspace_.arguments(direction)) {
      if (value.data != nullptr || value.omitted || is_on_a_driver(value)) continue;
      // A driver would call it a general failure. Only the CPU says what is wrong.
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

Task<Computation::Ending> Computation::run_block(const Block& block) {
  Frame& frame = workspace_.frame(block);
  for (const Stage& stage : block.stages) {
    if (abandoned_) co_return Ending{abandonment()};
    const Step* step = std::get_if<Step>(&stage);
    std::optional<Task<Ending>> rest;
    if (step == nullptr) {
      const auto& interpreted = std::get<Interpreted>(stage);
      rest =
          interpreted.is_loop ? interpret_while(block, frame, interpreted) : interpret_if(frame, interpreted);
    } else if (fenced_) {
      rest = launch_step(block, *step);
    } else if (is_beyond_its_driver(block, frame, *step)) {
      rest = settle(block, *step, as_answer(op_failed("outputs of unknown size need feature level 3")));
    } else {
      Connection::ExecuteCall call(*step->device, route_to(*step),
                                   bind(*step, frame, workspace_.call(*step)));
      Executed& answer = co_await call;
      timing_ = answer.value.timing;
      if (answer.status == DriverStatus::kNone && answer.value.shapes.empty() && !step->has_unknown_outputs)
        continue;
      rest = settle(block, *step, std::move(answer));
    }
    Task<Ending>& task = *rest;
    Ending ending = co_await task;
    if (ending.status.ok()) continue;
    if (&block == &plan_.main && !fenced_) ending = co_await recover(ending);
    co_return ending;
  }
  co_return Ending();
}

Connection::Route Computation::route_to(const Step& step) const {
  return {reusable_ ? reusable_.get() : step.prepared.get(),
          burst_ != nullptr ? burst_->channel(step) : nullptr, settings_.reusable};
}

void Computation::bind_arguments(const Step& step, Frame& frame, StepCall& call) const {
  const std::size_t inputs = step.inputs.size();
  call.arguments.resize(inputs + step.outputs.size());
  const bool takes_padding = step.device->takes_padding();
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    Value& value = *frame.values[at < inputs ? step.inputs[at] : step.outputs[at - inputs]];
    call.arguments[at] = {value.data,
                          value.length,
                          takes_padding ? value.padding : 0,
                          value.omitted ? nullptr : &value.dimensions,
                          is_on_a_driver(value) ? value.memory->buffer()->token() : BufferToken::kNone,
                          settings_.track_hashes ? &value.hash : nullptr};
    if (!settings_.track_hashes) value.hash = ContentHash::kUnknown;
  }
  const std::span<Argument> arguments = call.arguments;
  if (plan_.rereads_unknown_outputs) trim_to_contents(step, arguments.first(inputs));
  call.request.inputs = arguments.first(inputs);
  call.request.outputs = arguments.subspan(inputs);
  // Only control flow and unknown sizes move or resize a value while its execution lives.
  call.arguments_hold = !plan_.has_dynamic_temporaries && !plan_.rereads_unknown_outputs &&
                        &frame == &workspace_.frame(plan_.main);
}

ExecuteRequest& Computation::bind(const Step& step, Frame& frame, StepCall& call) const {
  if (!call.arguments_hold) bind_arguments(step, frame, call);
  ExecuteRequest& request = call.request;
  request.deadline = deadline_;
  request.loop_timeout = settings_.loop_timeout;
  request.measure_timing = settings_.measure_timing;
  request.timing_only = settings_.timing_only;
  request.attributes = settings_.attributes;
  request.origin = settings_.origin;
  return request;
}

Task<Computation::Executed> Computation::execute(const Block& block, const Step& step) {
  Connection::ExecuteCall call(*step.device, route_to(step),
                               bind(step, workspace_.frame(block), workspace_.call(step)));
  Executed& answer = co_await call;
  timing_ = answer.value.timing;
  co_return std::move(answer);
}

Computation::Ending Computation::failure_of(const Step& step, Status status) const {
  const bool was_the_whole_model_on_the_cpu = plan_.single_device && step.device->is_cpu();
  return {std::move(status), !was_the_whole_model_on_the_cpu, step.device};
}

// Takes a step from its first answer to its end: through regrown temporaries, and through partial fallback.
Task<Computation::Ending> Computation::settle(const Block& block, const Step& planned, Executed answer) {
  std::optional<Step> on_cpu;
  for (;;) {
    if (abandoned_) co_return Ending{abandonment()};
    const Step& step = on_cpu ? *on_cpu : planned;
    const bool succeeded = answer.status == DriverStatus::kNone;
    Status status = step.device->to_status(Call::kExecute, answer.status, answer.reason);
    bool run_again = false;

    if (succeeded || answer.status == DriverStatus::kOutputInsufficientSize) {
      const Result<ShapeNews> news =
          absorb_shapes(block, workspace_.frame(block), step, succeeded, answer.value.shapes);
      if (!news.ok()) {
        status = news.status().within("execute on " + step.device->name());
        if (plan_.single_device) co_return Ending{status, fenced_ && !step.device->is_cpu(), step.device};
      } else if (news->empty_tensor_crosses) {
        co_return failure_of(step, op_failed("an empty tensor cannot pass from a step on {} to the next",
                                             step.device->name()));
      } else if (succeeded) {
        co_return Ending();
      } else if (fenced_) {
        co_return failure_of(step, status);
      } else if (news->model_output_too_small) {
        co_return Ending{status};
      } else if (!news->temporary_grew) {
        co_return Ending{op_failed("{}, but no buffer can grow", status.message())};
      } else {
        run_again = true;
      }
    }

    if (!run_again) {
      Ending ending = failure_of(step, status);
      if (!compilation_.allows_fallback() || plan_.single_device || fenced_ || step.device->is_cpu())
        co_return ending;
      report_fallback(&planned, ending);
      Result<Step> moved = co_await move_to_cpu(planned);
      if (!moved.ok()) co_return Ending{moved.status(), true, &compilation_.runtime().cpu()};
      on_cpu = std::move(*moved);
    }
    Task<Executed> again = on_cpu ? execute_on_cpu(block, *on_cpu) : execute(block, planned);
    answer = co_await again;
  }
}

}  // namespace nnemu
