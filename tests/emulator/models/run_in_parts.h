#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "emulator/models/lowering/lower.h"

namespace nnemu::test {

// Runs a graph as a framework does: one part after another, passing tensors and states between them.
class PartsRunner {
 public:
  PartsRunner(source::SharedGraph graph, const std::vector<std::vector<source::NodeIndex>>& parts,
              source::Target target = source::Target::kInternal)
      : graph_(std::move(graph)), target_(target) {
    for (const std::vector<source::NodeIndex>& nodes : parts)
      parts_.push_back(source::lower_nodes(graph_, nodes, target));
  }

  const std::vector<source::LoweredNodes>& parts() const { return parts_; }

  std::vector<cpu::Tensor> run(const std::vector<cpu::Tensor>& inputs) {
    const source::Subgraph& main = graph_->main();
    std::map<source::TensorIndex, cpu::Tensor> tensors;
    for (std::size_t at = 0; at < inputs.size(); ++at) tensors[main.inputs[at]] = inputs[at];
    for (const source::LoweredNodes& part : parts_) {
      if (!part.model) continue;
      std::vector<cpu::Tensor> given;
      for (const source::TensorIndex input : part.inputs) given.push_back(tensors.at(input));
      for (const source::State& state : part.states) {
        given.push_back(
            {state.first_value.type, states_.try_emplace(state.key, state.first_value.bytes).first->second});
      }
      const std::vector<cpu::Tensor> results = *cpu::evaluate(part.model, given);
      auto result = results.begin();
      for (const source::TensorIndex output : part.outputs) tensors[output] = *result++;
      for (const source::State& state : part.states) states_[state.key] = (result++)->bytes;
    }
    std::vector<cpu::Tensor> outputs;
    for (const source::TensorIndex output : main.outputs) {
      outputs.push_back(tensors.contains(output) ? tensors[output]
                                                 : source::constant_value(graph_, output, target_));
    }
    return outputs;
  }

 private:
  source::SharedGraph graph_;
  source::Target target_;
  std::vector<source::LoweredNodes> parts_;
  std::map<std::string, std::vector<std::byte>> states_;
};

// Cuts the order of the nodes after each position for which `cuts_after` is true.
template <class Predicate>
std::vector<std::vector<source::NodeIndex>> cut_into_parts(const source::Graph& graph, Predicate cuts_after) {
  std::vector<std::vector<source::NodeIndex>> parts(1);
  for (const source::NodeIndex node : graph.main().nodes.indices()) {
    parts.back().push_back(node);
    if (cuts_after(position(node))) parts.emplace_back();
  }
  return parts;
}

}  // namespace nnemu::test
