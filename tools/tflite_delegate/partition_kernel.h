#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "emulator/host/delegated_graph.h"
#include "tools/tflite_delegate/abi.h"
#include "tools/tflite_delegate/delegated_subgraph.h"

namespace nnemu::tflite {

// Implements the node that replaces one partition in TFLite's execution plan. It connects TFLite's tensors to
// the inputs and outputs of the compiled partition.
class PartitionKernel {
 public:
  // `subgraph` owns `partition`. `outputs` lists the tensors that TFLite expects the node to write.
  PartitionKernel(DelegatedSubgraph& subgraph, DelegatedGraph::Partition& partition,
                  const abi::IntArray* outputs);

  // Compiles again if the inputs have other shapes now, and gives the outputs their shapes. Throws
  // InputError.
  Status prepare(abi::Context& context);
  Status invoke(abi::Context& context);

 private:
  // An output that is computed from constants alone is not an output of the compiled model.
  struct ConstantOutput {
    source::TensorIndex tensor{};
    cpu::Tensor value;
  };
  // This is the state of a recurrent node. The device writes `next`, so that a failed run leaves the state
  // alone.
  struct RecurrentState {
    // TFLite's own tensor holds the state if it has the right type, so that the program can reset it.
    // Otherwise this is kOmitted, and `own` holds the state.
    source::TensorIndex variable = source::kOmitted;
    std::vector<std::byte> own;
    std::vector<std::byte> next;  // It is copied to the state after a successful run.
  };

  void bind_constants_and_states();
  std::span<std::byte> buffer_of(const abi::Context& context, source::TensorIndex index,
                                 OperandIndex operand);

  DelegatedSubgraph& subgraph_;
  DelegatedGraph& graph_;
  DelegatedGraph::Partition& partition_;
  std::vector<source::TensorIndex> output_tensors_;
  std::vector<ConstantOutput> constant_outputs_;
  std::vector<RecurrentState> states_;
  std::vector<std::span<std::byte>> inputs_;
  std::vector<DelegatedGraph::Output> outputs_;
  // These stand in for empty inputs and outputs, which a compiled model carries as one element.
  std::vector<std::vector<std::byte>> placeholders_;
};

}  // namespace nnemu::tflite
