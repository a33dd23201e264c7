#include "emulator/simulation/workload/partitioned_execution.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/values/partition_chain.h"
#include "runtime/execution/execution.h"

namespace nnemu {
namespace {

class PartitionedExecution final : public ReusableExecution {
 public:
  PartitionedExecution(const BackendContext& context, CompiledPartitions& compiled, InputSet& inputs)
      : ReusableExecution(compiled.chain, inputs),
        compiled_(compiled),
        chain_(*compiled.chain.chain),
        values_(context.values()),
        reservation_(context.limits, context.stream),
        buffers_(chain_.buffers().size()),
        links_(chain_.links().size()),
        outputs_(chain_.outputs().size()) {
    hashed_outputs_ = outputs_;
    reservation_.add(kBytesOfBookkeeping * links_.size());
    IndexedVector<BufferIndex, bool> is_input(buffers_.size());
    for (const BufferIndex input : chain_.inputs()) is_input[input] = true;
    for (const BufferIndex index : buffers_.indices()) {
      const PartitionChain::Buffer& described = chain_.buffers()[index];
      Buffer& buffer = buffers_[index];
      buffer.dimensions = described.type.dimensions;
      if (is_input[index] && values_ != Values::kNever) continue;
      allocate(buffer, described.type.has_known_size()
                           ? described.estimated_bytes
                           : std::max(2 * described.estimated_bytes, kUnknownOutputBytes));
      if (described.initial_bytes.empty()) continue;
      std::copy_n(described.initial_bytes.data(), described.initial_bytes.size(), buffer.data);
      buffer.hash = hash_of(described.initial_bytes);
    }
    change_inputs(inputs);
  }

  void change_inputs(InputSet& inputs) override {
    inputs_ = &inputs;
    if (values_ == Values::kNever) return;
    for (std::size_t at = 0; at < chain_.inputs().size(); ++at) {
      Buffer& buffer = buffers_[chain_.inputs()[at]];
      const std::vector<std::byte>& bytes = inputs.inputs()[at].bytes;
      // Nothing writes a graph's input, so it is read from where it already is.
      buffer.data = const_cast<std::byte*>(bytes.data());
      buffer.length = bytes.size();
      buffer.hash = inputs.input_hashes()[at];
    }
    for (std::size_t position = 0; position < links_.size(); ++position) {
      const PartitionChain::Link& link = chain_.links()[position];
      if (!links_[position] || link.reads_run_time_shapes) continue;
      for (std::size_t at = 0; at < link.inputs.size(); ++at)
        links_[position]->move_input(at, buffers_[link.inputs[at]].data);
    }
    for (std::size_t at = 0; at < chain_.outputs().size(); ++at) {
      const BufferIndex output = chain_.outputs()[at];
      if (!has_known_size(output) && inputs.reference() != nullptr)
        grow(output, 2 * (*inputs.reference())[at].bytes.size());
    }
  }

  Task<Status> compute(std::uint64_t number) override {
    for (std::size_t position = 0; position < links_.size(); ++position) {
      const PartitionChain::Link& link = chain_.links()[position];
      if (!link.model) continue;
      std::optional<Burst>& burst = compiled_.links[position].burst;
      convert(link.before);
      Status status;
      do {
        status = prepare(position, number);
        if (status.ok()) status = co_await links_[position]->compute(burst ? &*burst : nullptr);
      } while (status.code() == ResultCode::kOutputInsufficientSize && grow_outputs(position));
      if (!status.ok()) co_return status;
      record_outputs(position);
      convert(link.after);
    }
    for (std::size_t at = 0; at < outputs_.size(); ++at)
      outputs_[at].hash = buffers_[chain_.outputs()[at]].hash;
    co_return Status();
  }

  bool fell_back() const override { return compiled_.fell_back; }

  std::vector<cpu::Tensor> read_outputs() const override {
    std::vector<cpu::Tensor> outputs;
    for (const BufferIndex index : chain_.outputs())
      outputs.push_back(snapshot(chain_.buffers()[index].type, buffers_[index], buffers_[index].data));
    return outputs;
  }

 private:
  using BufferIndex = PartitionChain::BufferIndex;

  struct Buffer : Value {
    // For the result of a conversion, the hash of the bytes that were converted.
    ContentHash converted_from = ContentHash::kUnknown;
  };

  // A graph's input shapes are fixed, and outputs grow as needed.
  bool can_change_to(InputSet&) const override { return true; }

  bool has_known_size(BufferIndex index) const { return chain_.buffers()[index].type.has_known_size(); }

  // Under `values: never` the memory is never touched, so it takes no physical space.
  void allocate(Buffer& buffer, std::size_t bytes) {
    if (values_ != Values::kNever) reservation_.add(bytes - buffer.length);
    buffer.memory = Memory::on_host(bytes);
    buffer.data = buffer.memory->data(Direction::kOutput);
    buffer.length = bytes;
    buffer.hash = ContentHash::kUnknown;
  }

  // Returns false if the buffer is large enough already.
  bool grow(BufferIndex index, std::size_t bytes) {
    if (bytes <= buffers_[index].length) return false;
    allocate(buffers_[index], bytes);
    // The execution that writes this buffer still points at the old memory, so it must be created again.
    // Executions that read it are created again for every run, because its shape is a run-time shape.
    for (std::size_t position = 0; position < links_.size(); ++position) {
      if (std::ranges::count(chain_.links()[position].outputs, index) > 0) links_[position].reset();
    }
    return true;
  }

  bool grow_outputs(std::size_t position) {
    const std::shared_ptr<Execution> execution = links_[position];
    const std::vector<BufferIndex>& outputs = chain_.links()[position].outputs;
    bool grew = false;
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      if (has_known_size(outputs[at])) continue;
      const OperandType& type = chain_.buffers()[outputs[at]].type;
      grew |= grow(outputs[at], type.with_dimensions(execution->outputs()[at].dimensions).bytes());
    }
    return grew;
  }

  Status set_arguments(Execution& execution, Direction direction,
                       std::span<const BufferIndex> buffers) const {
    const Model& model = *execution.compilation().model();
    for (std::size_t at = 0; at < buffers.size(); ++at) {
      const Buffer& buffer = buffers_[buffers[at]];
      const OperandType& declared = model.operands[arguments_of(model, direction)[at]].type;
      const bool gives_shape = direction == Direction::kInput && !declared.has_known_size();
      const OperandType type = gives_shape ? declared.with_dimensions(buffer.dimensions) : declared;
      const std::size_t length = type.has_known_size() ? type.bytes() : buffer.length;
      NNEMU_ASSERT(length <= buffer.length);
      NNEMU_TRY(execution.set_argument(direction, at, gives_shape ? &type : nullptr, buffer.data, length));
    }
    return {};
  }

  Status create_execution(std::size_t position) {
    const PartitionChain::Link& link = chain_.links()[position];
    auto execution = std::make_shared<Execution>(compiled_.links[position].compilation);
    NNEMU_TRY(execution->set_reusable(true));
    NNEMU_TRY(execution->set_loop_timeout(kMaximumLoopTimeout));
    NNEMU_TRY(set_arguments(*execution, Direction::kInput, link.inputs));
    NNEMU_TRY(set_arguments(*execution, Direction::kOutput, link.outputs));
    execution->set_timing_only(values_ == Values::kNever);
    links_[position] = std::move(execution);
    return {};
  }

  // An execution's input shapes cannot change, so one that reads a run-time shape is not reused.
  Status prepare(std::size_t position, std::uint64_t number) {
    const PartitionChain::Link& link = chain_.links()[position];
    if (!links_[position] || link.reads_run_time_shapes) NNEMU_TRY(create_execution(position));
    links_[position]->set_number(number);
    if (values_ == Values::kAuto) {
      hashes_.clear();
      for (const BufferIndex input : link.inputs) hashes_.push_back(buffers_[input].hash);
      links_[position]->track_hashes(hashes_);
    } else if (values_ == Values::kAlways) {
      // An output that is never written must not keep the previous correct result.
      for (const BufferIndex output : link.outputs)
        std::memset(buffers_[output].data, 0xff, buffers_[output].length);
    }
    return {};
  }

  void record_outputs(std::size_t position) {
    if (values_ == Values::kNever) return;
    const std::vector<BufferIndex>& outputs = chain_.links()[position].outputs;
    const std::span<const Value> written = links_[position]->outputs();
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      buffers_[outputs[at]].hash = written[at].hash;
      if (!has_known_size(outputs[at])) buffers_[outputs[at]].dimensions = written[at].dimensions;
    }
  }

  void convert(std::span<const PartitionChain::Conversion> conversions) {
    if (values_ == Values::kNever) return;
    for (const PartitionChain::Conversion& conversion : conversions) {
      const Buffer& from = buffers_[conversion.from];
      Buffer& to = buffers_[conversion.to];
      const bool is_hashed = values_ == Values::kAuto && from.hash != ContentHash::kUnknown;
      if (is_hashed && to.converted_from == from.hash) continue;
      const std::span<std::byte> converted(to.data, chain_.buffers()[conversion.to].estimated_bytes);
      conversion.apply({from.data, chain_.buffers()[conversion.from].estimated_bytes}, converted);
      to.converted_from = from.hash;
      to.hash = is_hashed ? hash_of(converted) : ContentHash::kUnknown;
    }
  }

  CompiledPartitions& compiled_;
  const PartitionChain& chain_;
  Values values_;
  WorkloadLimits::MemoryReservation reservation_;
  IndexedVector<BufferIndex, Buffer> buffers_;
  std::vector<std::shared_ptr<Execution>> links_;  // Each is created when its partition first runs.
  std::vector<Value> outputs_;                     // Only their hashes are set.
  std::vector<ContentHash> hashes_;                // It is kept so that a computation need not allocate.
};

}  // namespace

std::unique_ptr<ReusableExecution> make_partitioned_execution(const BackendContext& context,
                                                              CompiledPartitions& partitions,
                                                              InputSet& inputs) {
  return std::make_unique<PartitionedExecution>(context, partitions, inputs);
}

}  // namespace nnemu
