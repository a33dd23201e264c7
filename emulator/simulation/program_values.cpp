#include "emulator/simulation/program_values.h"

#include <algorithm>
#include <utility>

#include "cpu_ref/executor/overlap.h"
#include "runtime/execution/execution.h"

namespace nnemu {
namespace {

bool is_in_device_memory(const Value& value) { return value.memory && value.memory->buffer() != nullptr; }

const OperandType& declared_type(const Execution& execution, Direction direction, std::size_t index) {
  const Model& model = *execution.compilation().model();
  return model.operands[arguments_of(model, direction)[index]].type;
}

}  // namespace

// Holds copies of an execution's inputs or outputs, and the location of each original.
struct ProgramValues::Arguments {
  std::vector<cpu::Tensor> tensors;
  std::vector<cpu::Binding> locations;
};

ProgramValues::ProgramValues(const Scenario& scenario, const VirtualDevices& devices, Judge& judge,
                             bool has_mocks)
    : devices_(devices),
      judge_(judge),
      has_mocks_(has_mocks),
      watches_copies_(has_mocks || copies_may_be_corrupt(scenario)) {}

void ProgramValues::judge(const Execution& execution, ExecutionEnded& ended) {
  std::vector<ValueTaint> taints = judge_.take_taints(ended.origin, execution.compilation().plan());
  ended.outcome = ended.status.ok() ? Outcome::kOk : Outcome::kFailed;
  std::optional<std::vector<cpu::Tensor>> reference;
  if (ended.status.ok() && judge_.has_values(taints)) {
    if (watches_copies_) add_copy_taints(execution, taints);
    if (taints.empty() && !has_mocks_) {
      Judge::accept_untainted(outputs_are_usable(execution), ended);
    } else {
      reference = compare_with_reference(execution, taints, ended);
    }
  }
  if (watches_copies_) note_results(execution, ended, reference);
}

// Returns nothing for a value in memory that only a mock can see.
std::optional<std::span<std::byte>> ProgramValues::bytes_of(const Value& value,
                                                            const OperandType& declared) const {
  if (value.omitted) return std::span<std::byte>();
  const std::size_t size =
      declared.has_known_size() ? declared.bytes() : declared.with_dimensions(value.dimensions).bytes();
  const std::span<std::byte> buffer =
      is_in_device_memory(value) ? contents_of(*value.memory, devices_) : std::span(value.data, value.length);
  if (buffer.size() < size) return std::nullopt;
  return buffer.first(size);
}

std::optional<ProgramValues::Arguments> ProgramValues::read_arguments(const Execution& execution,
                                                                      Direction direction) const {
  Arguments all;
  for (const Value& value : direction == Direction::kInput ? execution.inputs() : execution.outputs()) {
    const OperandType& declared = declared_type(execution, direction, all.tensors.size());
    const std::optional<std::span<std::byte>> bytes = bytes_of(value, declared);
    if (!bytes) return std::nullopt;
    all.tensors.push_back(snapshot(declared, value, bytes->data()));
    all.locations.push_back({bytes->data(), bytes->size()});
    // The reference is computed from the input that the program meant to send, so that a corrupted copy shows
    // as a wrong result.
    const Contents* contents = direction == Direction::kInput ? find_contents(value.memory) : nullptr;
    if (contents != nullptr && contents->intended) all.tensors.back().bytes = *contents->intended;
  }
  return all;
}

bool ProgramValues::outputs_are_usable(const Execution& execution) const {
  const std::span<const Value> outputs = execution.outputs();
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const OperandType& declared = declared_type(execution, Direction::kOutput, index);
    const std::optional<std::span<std::byte>> bytes = bytes_of(outputs[index], declared);
    if (bytes && !can_serve_as_reference(declared.code, *bytes)) return false;
  }
  return true;
}

// A fallback copies arguments out of device memory and back in the middle of an execution.
void ProgramValues::add_copy_taints(const Execution& execution, std::vector<ValueTaint>& taints) const {
  const auto add = [&](const Value& value) {
    taints.push_back({.cause = ValueTaint::Cause::kCopy, .device = value.memory->device()->index()});
  };
  for (const Value& input : execution.inputs()) {
    const Contents* contents = find_contents(input.memory);
    if ((contents != nullptr && contents->intended) || (execution.fell_back() && is_in_device_memory(input)))
      add(input);
  }
  for (const Value& output : execution.outputs()) {
    if (execution.fell_back() && is_in_device_memory(output)) add(output);
  }
}

// Returns the reference, if there is one.
std::optional<std::vector<cpu::Tensor>> ProgramValues::compare_with_reference(
    const Execution& execution, std::span<const ValueTaint> taints, ExecutionEnded& ended) {
  const Compilation& compilation = execution.compilation();
  std::optional<Arguments> inputs = read_arguments(execution, Direction::kInput);
  std::optional<Arguments> outputs = read_arguments(execution, Direction::kOutput);
  // If an output overlaps an input, the execution has overwritten that input, so no reference can be
  // computed.
  if (!inputs || !outputs || cpu::OverlapFinder().any(inputs->locations, outputs->locations)) {
    judge_.judge({.plan = compilation.plan(), .taints = taints}, ended);
    return std::nullopt;
  }

  ReferenceModel model(compilation.model());
  InputSet input_set(model, std::make_shared<const std::vector<cpu::Tensor>>(std::move(inputs->tensors)));
  const auto read_outputs = [&] {
    for (std::size_t index = 0; index < outputs->tensors.size(); ++index) {
      // An omitted output takes the reference's value, so that it never counts as a difference.
      if (execution.outputs()[index].omitted) outputs->tensors[index] = (*input_set.reference())[index];
    }
    return std::move(outputs->tensors);
  };
  judge_.judge({compilation.plan(), taints, &input_set, read_outputs}, ended);
  if (input_set.reference() == nullptr) return std::nullopt;
  return *input_set.reference();
}

void ProgramValues::note_results(const Execution& execution, const ExecutionEnded& ended,
                                 const std::optional<std::vector<cpu::Tensor>>& reference) {
  const Model& model = *execution.compilation().model();
  const auto revised = std::make_shared<bool>(false);
  for (std::size_t index = 0; index < model.outputs.size(); ++index) {
    const Value& output = execution.outputs()[index];
    if (!is_in_device_memory(output)) continue;
    const OperandType& declared = declared_type(execution, Direction::kOutput, index);
    Contents contents;
    if (const auto bytes = ended.outcome == Outcome::kOk ? bytes_of(output, declared) : std::nullopt) {
      contents.result = std::make_shared<const StoredResult>(
          StoredResult{ended.origin, describe(model, model.outputs[index]),
                       reference ? (*reference)[index] : snapshot(declared, output, bytes->data()), revised});
    }
    set_contents(output.memory, std::move(contents));
  }
}

Task<Status> ProgramValues::copy(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination) {
  Status status = co_await copy_memory(source, destination);
  if (watches_copies_ && status.ok() && source != destination) note_copy(source, destination);
  co_return status;
}

void ProgramValues::note_copy(const std::shared_ptr<Memory>& source,
                              const std::shared_ptr<Memory>& destination) {
  const std::span<const std::byte> sent = contents_of(*source, devices_);
  const std::span<const std::byte> received = contents_of(*destination, devices_);
  const Contents* known = find_contents(source);
  Contents contents = known != nullptr ? *known : Contents();
  if (sent.size() == received.size() && !std::ranges::equal(sent, received)) {
    if (!contents.intended) contents.intended.emplace(sent.begin(), sent.end());
    if (const StoredResult* result = contents.result.get(); result != nullptr && !*result->revised) {
      const cpu::Tensor copied{result->reference.type, {received.begin(), received.end()}};
      *result->revised = !judge_.judge_copy(result->origin, source->device()->index(), result->tensor, copied,
                                            result->reference);
    }
  }
  // The program can write to any other kind of memory without nnemu seeing it, so such contents are not
  // tracked.
  if (destination->buffer() != nullptr) set_contents(destination, std::move(contents));
}

const ProgramValues::Contents* ProgramValues::find_contents(const std::shared_ptr<Memory>& memory) const {
  const auto found = contents_.find(memory);
  return found == contents_.end() ? nullptr : &found->second;
}

void ProgramValues::set_contents(const std::shared_ptr<Memory>& memory, Contents contents) {
  // Removing freed memory only when the table has doubled keeps the cost constant for each entry.
  if (contents_.size() >= sweep_at_) {
    std::erase_if(contents_, [](const auto& entry) { return entry.first.expired(); });
    sweep_at_ = 2 * contents_.size();
  }
  contents_[memory] = std::move(contents);
}

}  // namespace nnemu
