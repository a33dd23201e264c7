#include "runtime/device/execute_call.h"
#include "runtime/execution/computation.h"
#include "runtime/execution/returned_shapes.h"
#include "runtime/memory/memory.h"
#include "runtime/partition/partitioner.h"

namespace nnemu {

void Computation::report_fallback(const Step* step, const Ending& ending) {
  fell_back_ = true;
  FellBack event{.origin = settings_.origin, .step = step, .cause = ending.status, .time = scheduler_.now()};
  if (ending.failed_device != nullptr) event.device = ending.failed_device->index();
  compilation_.runtime().observer().fell_back(event);
}

// As on Android, nothing is remembered: every fallback prepares again.
Task<Result<Step>> Computation::move_to_cpu(Step step) {
  step.device = &compilation_.runtime().cpu();
  const PrepareRequest request{.model = step.model, .origin = settings_.origin};
  auto prepared = co_await step.device->prepare(request);
  if (!prepared.ok()) co_return prepared.status();
  step.prepared = std::move(*prepared);
  co_return step;
}

// The CPU cannot reach memory that a driver owns, so such arguments are copied out and back.
Task<Computation::Executed> Computation::execute_on_cpu(const Block& block, const Step& step) {
  Frame& frame = workspace_.frame(block);
  StepCall call;
  ExecuteRequest& request = bind(step, frame, call);
  const std::size_t inputs = step.inputs.size();
  const auto boundary = [&](std::size_t at) {
    return at < inputs ? step.inputs[at] : step.outputs[at - inputs];
  };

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
    // An input's stamp does not vouch for what a copy makes of it.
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
  Executed& answer = co_await execution;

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

Task<Status> Computation::fall_back_in_full(Ending ending) {
  if (abandoned_) co_return abandonment();
  report_fallback(nullptr, ending);
  workspace_.reset_outputs();
  timing_ = {};
  const Result<Step> step =
      co_await move_to_cpu(whole_model_step(compilation_.runtime().cpu(), compilation_.model()));
  if (!step.ok()) co_return step.status();

  const Executed answer = co_await execute_on_cpu(plan_.main, *step);
  const bool succeeded = answer.status == DriverStatus::kNone;
  if (succeeded || answer.status == DriverStatus::kOutputInsufficientSize) {
    const Result<ShapeNews> news =
        absorb_shapes(plan_.main, workspace_.frame(plan_.main), *step, succeeded, answer.value.shapes);
    if (!news.ok()) co_return news.status();
  }
  co_return step->device->to_status(Call::kExecute, answer.status, answer.reason);
}

}  // namespace nnemu
