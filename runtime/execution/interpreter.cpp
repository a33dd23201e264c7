#include <algorithm>
#include <cstring>

#include "runtime/execution/computation.h"

namespace nnemu {
namespace {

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

Task<Result<bool>> Computation::read_condition(const Value& condition) {
  if (const SharedFence fence = last_launch_.fence) {
    const bool clean = co_await Signal(*fence);
    if (!clean) co_return op_failed("the fence before an IF or WHILE ended in error");
  }
  if (condition.data == nullptr)
    co_return op_failed("the runtime cannot read a condition that is omitted or that a driver owns");
  co_return *condition.data != std::byte{0};
}

Task<Computation::Ending> Computation::interpret_if(Frame& frame, const Interpreted& stage) {
  const Result<bool> condition = co_await read_condition(*frame.values[stage.inputs.front()]);
  if (!condition.ok()) co_return Ending{condition.status(), true};

  const Block& branch = stage.blocks[*condition ? 0 : 1];
  auto outer = workspace_.frame(branch).values.begin();
  for (const BoundaryIndex input : std::span(stage.inputs).subspan(1)) *outer++ = frame.values[input];
  for (const BoundaryIndex output : stage.outputs) *outer++ = frame.values[output];
  co_return co_await run_block(branch);
}

Task<Computation::Ending> Computation::interpret_while(const Block& block, Frame& frame,
                                                       const Interpreted& stage) {
  const Block& condition = stage.blocks[0];
  const Block& body = stage.blocks[1];
  std::vector<Value*> current;
  for (const BoundaryIndex input : stage.inputs) current.push_back(frame.values[input]);
  const auto enter = [&](const Block& inner, std::vector<Temporary>& results) {
    auto outer = std::ranges::copy(current, workspace_.frame(inner).values.begin()).out;
    for (Temporary& result : results) *outer++ = &result;
    return run_block(inner);
  };

  const Time entered = scheduler_.now();
  for (std::size_t round = 0;; ++round) {
    const Time round_began = scheduler_.now();
    std::vector<Temporary>& verdict = workspace_.frame(condition).results.front();
    Ending ending = co_await enter(condition, verdict);
    if (!ending.status.ok()) co_return ending;
    if (scheduler_.now() - entered >= settings_.loop_timeout) {
      co_return Ending{failure(ResultCode::kMissedDeadlineTransient, "{} ran past the loop timeout of {}",
                               describe(*block.source, stage.operation), to_string(settings_.loop_timeout))};
    }
    const Result<bool> continues = co_await read_condition(verdict.front());
    if (!continues.ok()) co_return Ending{continues.status(), true};
    if (!*continues) break;

    std::vector<Temporary>& results = workspace_.frame(body).results[round % 2];
    ending = co_await enter(body, results);
    if (!ending.status.ok()) co_return ending;
    for (std::size_t index = 0; index < results.size(); ++index) current[index] = &results[index];
    const Duration spare = kMinLoopIterationTime - (scheduler_.now() - round_began);
    if (spare > Duration::zero()) co_await Sleep(scheduler_, spare);
  }

  for (std::size_t index = 0; index < stage.outputs.size(); ++index) {
    const BoundaryIndex output = stage.outputs[index];
    const Status copied =
        copy_loop_result(*current[index], *frame.values[output], block.operand(output).type.bytes());
    if (!copied.ok()) co_return Ending{copied, true};
  }
  co_return Ending();
}

}  // namespace nnemu
