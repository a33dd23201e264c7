// Decodes a .tflite file into a source graph.

#include <algorithm>
#include <memory>
#include <utility>

#include "emulator/models/graph/budget.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/lowering/lower.h"
#include "emulator/models/model_sources.h"
#include "emulator/models/tflite/entry.h"
#include "emulator/models/tflite/names.h"
#include "emulator/models/tflite/options.h"
#include "emulator/models/tflite/tensors.h"

namespace nnemu {
namespace tflite {
namespace {

class GraphReader {
 public:
  GraphReader(const File& file, source::Graph& graph) : file_(file), graph_(graph), budget_(file.size()) {}

  void read() {
    const fb::Model& model = file_.model();
    budget_.use_operands(size_of(model.subgraphs()) + size_of(model.signatures()));
    for (std::size_t at = 0; at < size_of(model.subgraphs()); ++at)
      graph_.subgraphs.add(read_subgraph(*model.subgraphs()->Get(at)));
    for (std::size_t at = 0; at < size_of(model.signatures()); ++at) {
      const fb::Signature& stored = *model.signatures()->Get(at);
      graph_.signatures.push_back({name(stored.key()), static_cast<source::SubgraphIndex>(stored.subgraph()),
                                   read_aliases(stored.inputs()), read_aliases(stored.outputs())});
    }
  }

 private:
  std::string name(const flatbuffers::String* stored) {
    std::string text = text_of(stored);
    budget_.allocate(text.size());
    return text;
  }

  // If `may_omit` is true, -1 is allowed and marks an omitted tensor. Every other index must name a tensor.
  std::vector<source::TensorIndex> read_indices(const flatbuffers::Vector<std::int32_t>* stored,
                                                const fb::Subgraph& subgraph, bool may_omit) {
    budget_.use_operands(size_of(stored));
    std::vector<source::TensorIndex> indices;
    for (const std::int32_t index : span_of(stored)) {
      if (index != -1 || !may_omit) entry_of(subgraph.tensors(), index, "tensor");
      indices.push_back(static_cast<source::TensorIndex>(index));
    }
    return indices;
  }

  std::vector<source::Signature::Alias> read_aliases(
      const flatbuffers::Vector<flatbuffers::Offset<fb::TensorAlias>>* stored) {
    budget_.use_operands(size_of(stored));
    std::vector<source::Signature::Alias> aliases;
    aliases.reserve(size_of(stored));
    for (std::size_t at = 0; at < size_of(stored); ++at) {
      aliases.push_back(
          {name(stored->Get(at)->name()), static_cast<source::TensorIndex>(stored->Get(at)->tensor())});
    }
    return aliases;
  }

  source::Node read_node(const fb::Subgraph& subgraph, std::uint32_t number) {
    const fb::Operator& op = *subgraph.operators()->Get(number);
    source::Node node{.number = number,
                      .operator_name = file_.name_of(op),
                      .version = file_.version_of(op),
                      .is_custom = file_.code_of(op) == fb::Code::CUSTOM};
    budget_.allocate(node.operator_name.size());
    naming_node(node, [&] {
      node.outputs = read_indices(op.outputs(), subgraph, true);
      node.inputs = read_indices(op.inputs(), subgraph, true);
      node.intermediates = read_indices(op.intermediates(), subgraph, true);
    });
    if (!node.outputs.empty() && node.outputs[0] != source::kOmitted) {
      node.name = node_name_from_output(name(subgraph.tensors()->Get(position(node.outputs[0]))->name()));
    }
    return node;
  }

  void read_tensors(const fb::Subgraph& stored, source::Subgraph& subgraph) {
    std::vector<TensorRole> roles(size_of(stored.tensors()), TensorRole::kOnlyRead);
    for (const source::Node& node : subgraph.nodes) {
      for (const source::TensorIndex input : node.inputs) {
        if (node.is_custom && input != source::kOmitted)
          roles[position(input)] = TensorRole::kReadByCustomOperator;
      }
    }
    for (const source::Node& node : subgraph.nodes) {
      for (const source::TensorIndex output : node.outputs) {
        if (output != source::kOmitted) roles[position(output)] = TensorRole::kWritten;
      }
    }
    for (const source::TensorIndex input : subgraph.inputs) roles[position(input)] = TensorRole::kInput;
    for (std::size_t at = 0; at < roles.size(); ++at) {
      const fb::Tensor& tensor = *stored.tensors()->Get(at);
      try {
        subgraph.tensors.add(read_tensor(file_, stored, tensor, roles[at], budget_));
      } catch (const source::InvalidModel& error) {
        source::invalid("tensor {} '{}': {}", at, text_of(tensor.name()), error.what());
      }
    }
  }

  source::Subgraph read_subgraph(const fb::Subgraph& stored) {
    budget_.use_operands(size_of(stored.tensors()) + size_of(stored.operators()));
    source::Subgraph subgraph;
    subgraph.name = name(stored.name());
    subgraph.inputs = read_indices(stored.inputs(), stored, false);
    subgraph.outputs = read_indices(stored.outputs(), stored, false);
    for (std::uint32_t at = 0; at < size_of(stored.operators()); ++at)
      subgraph.nodes.add(read_node(stored, at));
    read_tensors(stored, subgraph);
    for (source::Node& node : subgraph.nodes) {
      naming_node(node, [&] {
        const OperatorOptions options = read_options(file_, *stored.operators()->Get(node.number));
        budget_.allocate(sizeof(float) *
                         (options.list.size() + options.boundaries.size() + options.subgraphs.size()));
        define_operator(graph_, subgraph, node, options);
      });
    }
    return subgraph;
  }

  // Calls `read`, and adds the node's description to any InvalidModel that it throws.
  template <class Read>
  static void naming_node(const source::Node& node, const Read& read) {
    try {
      read();
    } catch (const source::InvalidModel& error) {
      source::invalid("{}: {}", describe(node), error.what());
    }
  }

  const File& file_;
  source::Graph& graph_;
  source::Budget budget_;
};

// Returns the advice for a model that contradicts itself, or nothing if the file must be at fault.
std::string remedy_for(const File& file, const source::Graph& graph, const ModelOptions& options) {
  if (!options.input_shapes.empty()) return "Check that the input shapes given suit this model.";
  if (!has_open_dimensions(file, graph.entry)) return {};
  return "The file leaves input dimensions open, and 1 was used. Give them in `input_shapes`.";
}

}  // namespace
}  // namespace tflite

source::SharedGraph read_tflite(const std::filesystem::path& file, const ModelOptions& options) {
  const tflite::File opened(file, options.where);
  auto graph =
      std::make_shared<source::Graph>(source::Graph{.file = file.string(), .file_bytes = opened.size()});
  try {
    tflite::GraphReader(opened, *graph).read();
    graph->entry = tflite::choose_entry(*graph, options);
    tflite::resize_inputs(*graph, opened, options);
    if (graph->main().outputs.empty()) source::invalid("it has no outputs");
    source::analyse(*graph);
  } catch (...) {
    source::rethrow_as_input_error(graph->file, tflite::remedy_for(opened, *graph, options));
  }
  return graph;
}

LoadedModel import_tflite(const std::filesystem::path& file, const ModelOptions& options) {
  return source::lower_graph(read_tflite(file, options), source::Target::kNnapi);
}

}  // namespace nnemu
