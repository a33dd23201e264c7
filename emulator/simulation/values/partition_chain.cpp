#include "emulator/simulation/values/partition_chain.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "emulator/models/lowering/lower.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/devices/values/result_cache.h"

namespace nnemu {
namespace {

// Operations that only change a layout are not counted.
frameworks::NodeList nodes_with_several_operations(const frameworks::NnapiModel& translated) {
  std::map<source::NodeIndex, int> counts;
  frameworks::NodeList nodes;
  for (const Operation& operation : translated.model->operations) {
    const source::NodeIndex node = translated.node_of_operation[operation.number];
    if (!operation.is_auxiliary && ++counts[node] == 2) nodes.push_back(node);
  }
  return nodes;
}

// A node that becomes several operations is rounded more than once, and TOPK_V2 orders equal values
// differently.
bool may_differ_from_kernels(const frameworks::NnapiModel& translated) {
  if (!translated.model) return false;
  const std::vector<source::NodeIndex>& nodes = translated.node_of_operation;
  return std::ranges::adjacent_find(nodes) != nodes.end() ||
         std::ranges::count(translated.model->operations, OperationCode::kTopkV2, &Operation::code) > 0;
}

struct LoweredPartition {
  std::size_t bytes() const { return nodes.model ? bytes_owned_by(*nodes.model) : 0; }

  source::LoweredNodes nodes;
};

}  // namespace

class PartitionChain::Builder {
 public:
  Builder(PartitionChain& chain, PartitionOptions options, ResultCache* result_cache)
      : chain_(chain),
        result_cache_(result_cache),
        main_(chain.graph_->main()),
        options_(options),
        target_(options.computes_values ? source::Target::kInternal : source::Target::kTimingOnly) {}

  void build(std::span<const frameworks::Partition> partitions) {
    for (const source::TensorIndex input : main_.inputs) chain_.inputs_.push_back(new_buffer_for(input));
    for (const frameworks::Partition& partition : partitions) {
      Link link{.nodes = partition.nodes, .is_nnapi = partition.nnapi != nullptr};
      if (link.is_nnapi) {
        connect(*partition.nnapi, link);
        link.translation_may_differ = may_differ_from_kernels(*partition.nnapi);
        if (link.translation_may_differ) link.inexact_nodes = nodes_with_several_operations(*partition.nnapi);
      } else {
        connect(lower(partition.nodes)->nodes, link);
      }
      link.reads_run_time_shapes = std::ranges::any_of(
          link.inputs, [&](BufferIndex input) { return !chain_.buffers_[input].type.has_known_size(); });
      chain_.links_.push_back(std::move(link));
    }
    for (const source::TensorIndex output : main_.outputs) chain_.outputs_.push_back(buffer_for(output));
  }

 private:
  std::shared_ptr<const LoweredPartition> lower(const frameworks::NodeList& nodes) const {
    const auto make = [&] {
      return std::make_shared<const LoweredPartition>(
          LoweredPartition{lower_partition(chain_.graph_, nodes, options_)});
    };
    if (result_cache_ == nullptr) return make();
    const ContentHash key[] = {
        result_cache_->identity_of(chain_.graph_), hash_of(std::as_bytes(std::span(nodes))),
        static_cast<ContentHash>(options_.computes_values), static_cast<ContentHash>(options_.relaxed)};
    return result_cache_->find_or_compute<LoweredPartition>(key, make);
  }

  BufferIndex add_buffer(const OperandType& type) { return chain_.buffers_.add({type, type.bytes()}); }

  BufferIndex add_buffer(const source::Tensor& tensor) {
    const OperandType type = source::boundary_type(tensor, target_);
    return chain_.buffers_.add(
        {type, type.has_known_size() ? type.bytes() : tensor.elements() * type.element_bytes()});
  }

  BufferIndex new_buffer_for(source::TensorIndex index) {
    return tensors_[index] = add_buffer(main_.tensors[index]);
  }

  // A tensor that no earlier link wrote is a constant, a variable in its first state, or empty.
  BufferIndex buffer_for(source::TensorIndex index) {
    if (const auto found = tensors_.find(index); found != tensors_.end()) return found->second;
    const BufferIndex added = new_buffer_for(index);
    Buffer& buffer = chain_.buffers_[added];
    if (!options_.computes_values) return added;
    if (main_.tensors[index].is_constant()) {
      buffer.initial_bytes = source::constant_value(chain_.graph_, index, target_).bytes;
    } else {
      const bool is_one_byte = buffer.type.element_bytes() == 1;
      buffer.initial_bytes.assign(buffer.estimated_bytes,
                                  static_cast<std::byte>(is_one_byte ? buffer.type.zero_point : 0));
    }
    return added;
  }

  BufferIndex buffer_for(const source::State& state) {
    const auto [entry, is_new] = states_.try_emplace(state.key);
    if (is_new) {
      entry->second = add_buffer(state.first_value.type);
      chain_.buffers_[entry->second].initial_bytes = state.first_value.bytes;
    }
    return entry->second;
  }

  void connect(const source::LoweredNodes& lowered, Link& link) {
    link.model = lowered.model;
    if (!link.model) return;
    for (const source::TensorIndex input : lowered.inputs) link.inputs.push_back(buffer_for(input));
    for (const source::State& state : lowered.states) link.inputs.push_back(buffer_for(state));
    for (const source::TensorIndex output : lowered.outputs) {
      link.outputs.push_back(new_buffer_for(output));
      link.results.emplace_back(output, link.outputs.back());
    }
    for (const source::State& state : lowered.states)
      link.outputs.push_back(states_[state.key] = add_buffer(state.first_value.type));
  }

  void connect(const frameworks::NnapiModel& nnapi, Link& link) {
    link.model = nnapi.model;
    if (!link.model) return;
    if (options_.relaxed) {
      Model relaxed = *nnapi.model;
      relaxed.relaxed = true;
      link.model = std::make_shared<const Model>(std::move(relaxed));
    }
    const Model& model = *link.model;
    for (const frameworks::NnapiPort& port : nnapi.inputs) {
      BufferIndex buffer = buffer_for(port.tensor);
      if (port.adds_128 || port.is_int32_scalar) {
        const BufferIndex converted = add_buffer(model.operands[model.inputs[link.inputs.size()]].type);
        link.before.push_back({buffer, converted, port, Direction::kInput});
        buffer = converted;
      }
      link.inputs.push_back(buffer);
    }
    for (const frameworks::NnapiPort& port : nnapi.outputs) {
      BufferIndex buffer = new_buffer_for(port.tensor);
      // An output that only gives a variable tensor its next value is not listed among the link's results.
      if (port.state != port.tensor) link.results.emplace_back(port.tensor, buffer);
      if (port.state) tensors_[*port.state] = buffer;
      if (port.adds_128) {
        const BufferIndex unconverted = add_buffer(main_.tensors[port.tensor]);
        link.after.push_back({unconverted, buffer, port, Direction::kOutput});
        buffer = unconverted;
      }
      link.outputs.push_back(buffer);
    }
  }

  PartitionChain& chain_;
  ResultCache* result_cache_;
  const source::Subgraph& main_;
  PartitionOptions options_;
  source::Target target_;
  // These give the buffer that holds the latest value of each tensor and state.
  std::map<source::TensorIndex, BufferIndex> tensors_;
  std::map<std::string, BufferIndex> states_;
};

PartitionChain::PartitionChain(source::SharedGraph graph, std::span<const frameworks::Partition> partitions,
                               PartitionOptions options, ResultCache* result_cache)
    : graph_(std::move(graph)) {
  Builder(*this, options, result_cache).build(partitions);
}

void PartitionChain::Conversion::apply(std::span<const std::byte> source,
                                       std::span<std::byte> destination) const {
  if (direction == Direction::kInput) {
    port.copy_in(source, destination);
  } else {
    port.copy_out(source, destination);
  }
}

Result<PartitionChain::Values> PartitionChain::evaluate(std::span<const cpu::Tensor> inputs,
                                                        const RunLink& run) const {
  Values values;
  for (const Buffer& buffer : buffers_) values.push_back({buffer.type, buffer.initial_bytes});
  for (std::size_t at = 0; at < inputs_.size(); ++at) values[inputs_[at]].bytes = inputs[at].bytes;
  const auto convert = [&](const Conversion& conversion) {
    values[conversion.to].bytes.resize(buffers_[conversion.to].estimated_bytes);
    conversion.apply(values[conversion.from].bytes, values[conversion.to].bytes);
  };

  for (std::size_t position = 0; position < links_.size(); ++position) {
    const Link& link = links_[position];
    if (!link.model) continue;
    std::ranges::for_each(link.before, convert);
    // An NNAPI operand may describe the same bytes with another type or rank than the buffer does.
    Tensors arguments = values_of(values, link.inputs);
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const OperandType& declared = link.model->operands[link.model->inputs[at]].type;
      if (declared.has_known_size()) arguments[at].type = declared;
    }
    NNEMU_TRY_VALUE(results, run(position, arguments));
    for (std::size_t at = 0; at < link.outputs.size(); ++at) {
      cpu::Tensor& value = values[link.outputs[at]];
      if (!value.type.has_known_size()) value.type.dimensions = results[at].type.dimensions;
      value.bytes = std::move(results[at].bytes);
    }
    std::ranges::for_each(link.after, convert);
  }
  return values;
}

PartitionChain::Tensors values_of(const PartitionChain::Values& values,
                                  std::span<const PartitionChain::BufferIndex> buffers) {
  PartitionChain::Tensors selected;
  selected.reserve(buffers.size());
  for (const PartitionChain::BufferIndex buffer : buffers) selected.push_back(values[buffer]);
  return selected;
}

}  // namespace nnemu
