#include "emulator/models/nnapi/graph_of.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "emulator/models/lowering/analyse.h"
#include "emulator/models/nnapi/operation.h"
#include "emulator/models/nnapi/tflite_form.h"
#include "runtime/operations/analysis.h"

namespace nnemu::source {
namespace {

// The branches and loops of an NNAPI model count as if each referenced model ran once.
double referenced_operations(const Model& model, const Operation& operation,
                             std::unordered_map<const Model*, double>& known) {
  double total = 0;
  for (const OperandIndex input : operation.inputs) {
    const Model* inner = model.operands[input].model.get();
    if (inner == nullptr) continue;
    if (!known.contains(inner)) {
      const auto loads = ops::static_loads(*inner);
      double sum = 0;
      for (const OperationIndex index : inner->operations.indices()) {
        sum += loads[index] ? loads[index]->work
                            : referenced_operations(*inner, inner->operations[index], known);
      }
      known[inner] = sum;
    }
    total = operation.code == OperationCode::kIf ? std::max(total, known[inner]) : total + known[inner];
  }
  return total;
}

class GraphOfModel {
 public:
  GraphOfModel(SharedModel model, std::span<const Dimensions> input_shapes)
      : original_(std::move(model)), model_(*original_) {
    for (std::size_t at = 0; at < model_.inputs.size(); ++at) {
      OperandType& type = model_.operands[model_.inputs[at]].type;
      if (!type.is_tensor()) continue;
      if (at < input_shapes.size()) type.dimensions = input_shapes[at];
      type.dimensions = with_rank(type.dimensions, 1);
      std::ranges::replace(type.dimensions, 0U, 1U);
    }
  }

  Graph build() {
    graph_.relaxed = model_.relaxed;
    for (const OperandIndex input : model_.inputs) main_.inputs.push_back(tensor_for(input));
    for (const OperationIndex index : model_.operations.indices()) main_.nodes.add(node_for(index));
    for (const OperandIndex output : model_.outputs) main_.outputs.push_back(tensor_for(output));
    graph_.subgraphs.add(std::move(main_));
    analyse(graph_);
    return std::move(graph_);
  }

 private:
  TensorIndex tensor_for(OperandIndex index) {
    if (const auto found = tensors_.find(index); found != tensors_.end()) return found->second;
    const Operand& operand = model_.operands[index];
    Tensor tensor = tensor_of_type(operand.type);
    tensor.name = operand.name;
    if (operand.lifetime == Lifetime::kConstant) {
      tensor.origin = Origin::kStored;
      tensor.data = operand.value;
    }
    // In NNAPI a tensor with no dimensions has an unknown rank, so it declares no shape.
    if (!operand.type.is_tensor() || operand.type.rank() > 0) tensor.declared_shape = operand.type.dimensions;
    return tensors_[index] = main_.tensors.add(std::move(tensor));
  }

  // Completes the shapes of the operation's results. Returns false if they, or its parameters, are not known
  // until run time.
  bool infer_results(const Operation& operation) {
    if (ops::find_definition(operation.code) == nullptr || is_control_flow(operation.code)) return false;
    const ops::DeclaredOperation declared(model_, operation);
    const auto is_exact = [](const OperandView& input) {
      return input.omitted || input.type->has_known_size();
    };
    if (!std::ranges::all_of(declared.view().inputs, is_exact) || !ops::parameters_known(declared.view()))
      return false;
    const Result<std::vector<OperandType>> results = ops::infer_outputs(declared.view());
    if (!results.ok() || ops::find_definition(operation.code)->shapes_depend_on_data) return false;
    for (std::size_t at = 0; at < results->size(); ++at)
      model_.operands[operation.outputs[at]].type.dimensions = (*results)[at].dimensions;
    return true;
  }

  Node node_for(OperationIndex index) {
    const Operation& operation = model_.operations[index];
    const bool is_static = infer_results(operation);
    const ops::DeclaredOperation declared(model_, operation);
    Node node{.number = operation.number, .name = operation.name};
    for (const OperandIndex output : operation.outputs) node.outputs.push_back(tensor_for(output));

    if (std::optional<TfliteForm> form = is_static ? tflite_form_of(declared.view()) : std::nullopt) {
      node.operator_name = form->name;
      for (auto& input : form->inputs) {
        const auto* own = std::get_if<std::uint32_t>(&input);
        node.inputs.push_back(own != nullptr ? tensor_for(operation.inputs[*own])
                                             : main_.tensors.add(std::get<Tensor>(std::move(input))));
      }
      tflite::define_operator(graph_, main_, node, form->options);
      return node;
    }

    node.operator_name = nnemu::name_of(operation.code);
    node.is_custom = true;
    for (const OperandIndex input : operation.inputs) {
      if (NnapiOperation::is_argument(model_.operands[input])) node.inputs.push_back(tensor_for(input));
    }
    node.arguments = node.inputs;
    if (ops::find_definition(operation.code) == nullptr) return node;
    node.op = NnapiOperation{original_, index,
                             is_static ? ops::load_of(declared.view()).work
                                       : referenced_operations(model_, operation, known_work_)};
    return node;
  }

  SharedModel original_;
  Model model_;  // A copy, in which shapes are filled in as they become known.
  Graph graph_;
  Subgraph main_;
  std::unordered_map<OperandIndex, TensorIndex> tensors_;
  std::unordered_map<const Model*, double> known_work_;
};

}  // namespace

SharedGraph graph_of(const LoadedModel& model, std::span<const Dimensions> input_shapes) {
  if (model.graph && model.graph->relaxed == model.model->relaxed) return model.graph;
  if (model.graph) {
    // A scenario can relax a model after it has been lowered.
    auto copy = std::make_shared<Graph>(*model.graph);
    copy->relaxed = model.model->relaxed;
    return copy;
  }
  try {
    return std::make_shared<const Graph>(GraphOfModel(model.model, input_shapes).build());
  } catch (...) {
    rethrow_as_input_error({}, "Check the shapes of the model's inputs and constants.");
  }
}

}  // namespace nnemu::source
