#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/onnxruntime_provider/delegated_session.h"

namespace nnemu::onnxruntime {

// Implements the fused node that replaces one partition in ONNX Runtime's graph. It connects that node's
// tensors to the inputs and outputs of the compiled partition. Members may throw std::runtime_error.
class FusedKernel {
 public:
  FusedKernel(std::shared_ptr<DelegatedSession> session, DelegatedSession::Claim claim, const OrtNode* fused);

  Status compute(OrtKernelContext* context);

 private:
  const source::Tensor& tensor(source::TensorIndex index) const {
    return claim_.graph->graph->main().tensors[index];
  }
  bool is_compiled_for_inputs() const;
  Status compile_for_inputs();
  void bind();
  Status run(OrtKernelContext* context);

  std::shared_ptr<DelegatedSession> session_;
  DelegatedSession::Claim claim_;
  std::vector<std::uint32_t> node_numbers_;
  // These two are in the order of the fused node.
  std::vector<PartitionInput> inputs_;
  std::vector<std::string> output_names_;

  // The remaining fields belong to the latest compilation.

  // These are what it assumes about each input.
  std::vector<source::Tensor> assumed_;
  std::vector<std::size_t> input_positions_;  // Gives a position in `inputs_` for each input of the model.
  struct Destination {
    source::TensorIndex tensor{};
    std::optional<std::size_t> position;  // Its position among the model's outputs, unless it is a constant.
    std::vector<std::byte> constant;
  };
  std::vector<Destination> destinations_;  // There is one for each output of the fused node.
  std::vector<DelegatedGraph::Output> outputs_;
  std::vector<std::vector<std::byte>> states_;  // Operators that make random numbers have these.
};

}  // namespace nnemu::onnxruntime
