#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/frameworks/placement.h"
#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"
#include "emulator/simulation/direct_access.h"

namespace nnemu {

class ResultCache;

// The models of a framework's partitions, and the buffers through which they pass tensors to each other. It
// belongs to no world or device.
//
// Each buffer has at most one writer, so that its content hash stays valid from one execution to the next. A
// state therefore gets a new buffer from each partition that updates it.
class PartitionChain {
 public:
  enum class BufferIndex : std::uint32_t {};
  using Tensors = std::vector<cpu::Tensor>;

  struct Buffer {
    OperandType type;  // Its size is unknown if the tensor has a run-time shape.
    // The exact size if the type has a known size, and otherwise an estimate from the source graph's shape.
    std::size_t estimated_bytes = 0;
    // The value of a constant, or the first value of a state. It is empty for other buffers.
    std::vector<std::byte> initial_bytes;
  };

  // A copy between a tensor and the different form in which TFLite's NNAPI delegate sends it.
  struct Conversion {
    BufferIndex from{};
    BufferIndex to{};
    frameworks::NnapiPort port;
    Direction direction = Direction::kInput;

    void apply(std::span<const std::byte> source, std::span<std::byte> destination) const;
  };

  // One partition. It converts `before`, runs `model`, and converts `after`.
  struct Link {
    frameworks::NodeList nodes;
    SharedModel model;  // It is null if the partition has nothing to run.
    bool is_nnapi = false;
    // It is true if NNAPI's operations may give other values than the framework's own kernels, on any device.
    bool translation_may_differ = false;
    frameworks::NodeList inexact_nodes;  // These are the likely causes of such a difference.
    bool reads_run_time_shapes = false;
    std::vector<BufferIndex> inputs;  // There is one for each input of `model`, and likewise for outputs.
    std::vector<BufferIndex> outputs;
    std::vector<Conversion> before;
    std::vector<Conversion> after;
    // The tensors of the graph that the link writes, and the buffers that then hold them in their own form.
    std::vector<std::pair<source::TensorIndex, BufferIndex>> results;
  };

  // `partitions` cover the graph's entry subgraph, in execution order. Chains that are given the same
  // `result_cache` share their lowered partitions, and with them the packed weights. Throws InputError.
  PartitionChain(source::SharedGraph graph, std::span<const frameworks::Partition> partitions,
                 PartitionOptions options, ResultCache* result_cache = nullptr);

  const source::SharedGraph& graph() const { return graph_; }
  const IndexedVector<BufferIndex, Buffer>& buffers() const { return buffers_; }
  std::span<const Link> links() const { return links_; }  // There is one for each partition.
  std::span<const BufferIndex> inputs() const { return inputs_; }
  std::span<const BufferIndex> outputs() const { return outputs_; }

  // Computes every buffer outside virtual time. `run` computes the outputs of the link at a position.
  using Values = IndexedVector<BufferIndex, cpu::Tensor>;
  using RunLink = std::function<Result<Tensors>(std::size_t position, const Tensors& inputs)>;
  Result<Values> evaluate(std::span<const cpu::Tensor> inputs, const RunLink& run) const;

 private:
  class Builder;

  source::SharedGraph graph_;
  IndexedVector<BufferIndex, Buffer> buffers_;
  std::vector<Link> links_;
  std::vector<BufferIndex> inputs_;
  std::vector<BufferIndex> outputs_;
};

// Returns the values of some buffers.
PartitionChain::Tensors values_of(const PartitionChain::Values& values,
                                  std::span<const PartitionChain::BufferIndex> buffers);

}  // namespace nnemu
