#include "tools/tflite_delegate/live_graph.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "emulator/models/graph/shapes.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/operators/control_flow.h"
#include "emulator/models/tflite/names.h"
#include "emulator/models/tflite/operators.h"
#include "runtime/core/format.h"
#include "tools/tflite_delegate/builtin_options.h"

namespace nnemu::tflite {
namespace {

using abi::elements_of;

// Error messages name this in place of a file.
constexpr const char* kLiveModelName = "the program's TFLite model";

source::ElementType element_type_of(abi::Type type) {
  using enum source::ElementType;
  // The entries are in the order of abi::Type.
  constexpr source::ElementType kTypes[] = {
      kOther,   kFloat32, kInt32,  kUint8,    kInt64, kString, kBool,   kInt16, kComplex64, kInt8,  kFloat16,
      kFloat64, kOther,   kUint64, kResource, kOther, kUint32, kUint16, kInt4,  kBfloat16,  kOther, kUint4};
  const auto at = static_cast<std::size_t>(type);
  return at < std::size(kTypes) ? kTypes[at] : kOther;
}

template <class To, class From>
std::vector<To> copy_as(const abi::Array<From>* array) {
  const std::span<const From> values = elements_of(array);
  return {values.begin(), values.end()};
}

std::vector<source::TensorIndex> tensor_indices(const abi::IntArray* array) {
  std::vector<source::TensorIndex> indices;
  for (const std::int32_t index : elements_of(array))
    indices.push_back(static_cast<source::TensorIndex>(index));
  return indices;
}

source::Quantization quantization_of(const abi::Tensor& tensor) {
  if (tensor.quantization_type == abi::QuantizationType::kNone || tensor.quantization == nullptr) return {};
  if (tensor.quantization_type != abi::QuantizationType::kAffine) return {.is_custom = true};
  const auto& affine = *static_cast<const abi::AffineQuantization*>(tensor.quantization);
  return {copy_as<float>(affine.scales), copy_as<std::int64_t>(affine.zero_points), affine.axis};
}

source::Sparsity sparsity_of(const abi::Sparsity& live) {
  source::Sparsity sparsity{copy_as<std::int32_t>(live.traversal_order),
                            copy_as<std::int32_t>(live.block_map)};
  for (const abi::SparseLevel& level : std::span(live.levels, live.level_count)) {
    sparsity.levels.push_back({level.is_compressed != 0, level.dense_size,
                               copy_as<std::int32_t>(level.segments), copy_as<std::int32_t>(level.indices)});
  }
  return sparsity;
}

// If `is_written` is true, the tensor is treated as one that is computed at run time, and its data is not
// read.
source::Tensor read_live_tensor(const abi::Tensor& live, bool is_written) {
  source::Tensor tensor{.name = name_for_reports(live.name == nullptr ? "" : live.name),
                        .type = element_type_of(live.type),
                        .quantization = quantization_of(live),
                        .declared_shape = shape_of(live)};
  if (is_written) return tensor;
  if (live.is_variable) {
    tensor.origin = source::Origin::kVariable;
  } else if (live.allocation_type == abi::Allocation::kConstant) {
    tensor.origin = source::Origin::kStored;
    tensor.data = Constant::copy_of({live.data, live.data == nullptr ? 0 : live.bytes});
    if (live.sparsity != nullptr)
      tensor.sparsity = std::make_shared<const source::Sparsity>(sparsity_of(*live.sparsity));
  }
  return tensor;
}

void require_success(abi::Status status, std::string_view what) {
  if (status != abi::Status::kOk) throw std::runtime_error(fmt::format("TFLite did not give {}", what));
}

// A delegate can neither run another subgraph nor reach the interpreter's resource variables.
std::string_view obstacle_of(const source::Subgraph& subgraph, const source::Node& node) {
  constexpr std::string_view kCallers[] = {"IF", "WHILE", "CALL_ONCE", "STABLEHLO_COMPOSITE",
                                           "STABLEHLO_CASE"};
  if (!node.is_custom && std::ranges::count(kCallers, node.operator_name) > 0)
    return "it calls another subgraph, whose inputs and outputs TFLite does not show to a plug-in";
  const auto is_resource = [&](source::TensorIndex index) {
    return index != source::kOmitted && subgraph.tensors[index].type == source::ElementType::kResource;
  };
  if (std::ranges::any_of(node.inputs, is_resource) || std::ranges::any_of(node.outputs, is_resource))
    return "it uses a resource variable or table, which TFLite does not share with a plug-in";
  return {};
}

// The nodes that use resource variables stay on the CPU, so their operators only have to say how long they
// take.
void define_for_timing(source::Node& node) {
  if (node.operator_name == "VAR_HANDLE")
    node.op = source::VariableHandle{static_cast<std::int32_t>(node.number)};
  if (node.operator_name == "READ_VARIABLE") node.op = source::ReadVariable{};
  if (node.operator_name == "ASSIGN_VARIABLE") node.op = source::AssignVariable{};
}

// The subgraph that a CALL_ONCE runs is hidden, but adds nothing to the time of an inference.
void analyse_live(source::Graph& graph) {
  source::analyse(graph);
  for (source::Node& node : graph.subgraphs[graph.entry].nodes) {
    if (!node.is_custom && node.operator_name == "CALL_ONCE") node.work = {.kind = source::WorkClass::kNone};
  }
}

class LiveGraphReader {
 public:
  LiveGraphReader(abi::Context& context, source::Graph& graph)
      : context_(context), graph_(graph), subgraph_(graph.subgraphs.emplace_back()) {}

  IndexedVector<source::NodeIndex, LiveNode> read() {
    const std::vector<std::uint32_t> numbers = execution_plan_of(context_);
    for (const std::uint32_t number : numbers) read_node(number);
    read_tensors();
    read_outputs(numbers);
    for (const source::NodeIndex index : subgraph_.nodes.indices()) define(index);
    return std::move(live_nodes_);
  }

 private:
  void read_node(std::uint32_t number) {
    abi::Registration* registration = nullptr;
    const abi::Node* node = &node_at(context_, number, &registration);
    const bool is_custom = registration->builtin_code == abi::kCustomCode;
    const std::string custom_name =
        name_for_reports(registration->custom_name == nullptr ? "" : registration->custom_name);
    subgraph_.nodes.add(
        {.number = number,
         .operator_name = is_custom ? custom_name : builtin_operator_name(registration->builtin_code),
         .version = registration->version,
         .is_custom = is_custom,
         .inputs = tensor_indices(node->inputs),
         .outputs = tensor_indices(node->outputs),
         .intermediates = tensor_indices(node->intermediates)});
    // For an unknown custom operator, TFLite registers a placeholder kernel that has only an `invoke`, which
    // fails.
    LiveNode live{.has_cpu_kernel =
                      !is_custom || registration->init != nullptr || registration->prepare != nullptr};
    if (node->delegate != nullptr)
      live.earlier_delegate = custom_name.empty() ? "another delegate" : custom_name;
    live_nodes_.add(std::move(live));
    abi_nodes_.add(node);
  }

  // TFLite does not tell a delegate the subgraph's inputs. They are the tensors that are read but not
  // written.
  void read_tensors() {
    std::vector<bool> is_written(context_.tensor_count);
    std::vector<bool> is_read(context_.tensor_count);
    const auto mark = [](std::vector<bool>& marks, const std::vector<source::TensorIndex>& tensors) {
      for (const source::TensorIndex index : tensors) {
        if (index != source::kOmitted) marks.at(position(index)) = true;
      }
    };
    for (const source::Node& node : subgraph_.nodes) {
      mark(is_written, node.outputs);
      mark(is_read, node.inputs);
    }
    for (std::size_t at = 0; at < context_.tensor_count; ++at) {
      // The data of a tensor that no node reads is not needed, and may belong to an earlier delegate.
      const source::TensorIndex index =
          subgraph_.tensors.add(read_live_tensor(context_.tensors[at], is_written[at] || !is_read[at]));
      const source::Tensor& tensor = subgraph_.tensors[index];
      if (tensor.data) graph_.file_bytes += tensor.data->bytes().size();
      if (is_read[at] && !is_written[at] && tensor.origin == source::Origin::kRunTime)
        subgraph_.inputs.push_back(index);
    }
  }

  // The subgraph's outputs are those that one partition of all its nodes would have.
  void read_outputs(const std::vector<std::uint32_t>& numbers) {
    abi::Partition* partitions = nullptr;
    std::int32_t count = 0;
    require_success(
        context_.preview_partitions(&context_, make_int_array(numbers).get(), &partitions, &count),
        "the outputs of its subgraph");
    for (const abi::Partition& partition : std::span(partitions, count)) {
      for (const source::TensorIndex output : tensor_indices(partition.outputs))
        subgraph_.outputs.push_back(output);
    }
  }

  // Decodes the node's options and defines its operator, unless the plug-in cannot take the node.
  void define(source::NodeIndex index) {
    source::Node& node = subgraph_.nodes[index];
    LiveNode& live = live_nodes_[index];
    const abi::Node& stored = *abi_nodes_[index];
    if (const source::Tensor* output = subgraph_.output(node))
      node.name = node_name_from_output(output->name);
    node.arguments = node.inputs;
    live.obstacle = obstacle_of(subgraph_, node);
    if (!live.obstacle.empty() && !node.is_custom) define_for_timing(node);
    if (!live.earlier_delegate.empty() || !live.obstacle.empty()) return;

    std::optional<OperatorOptions> options = read_live_options(
        node.operator_name, node.version, node.is_custom ? nullptr : stored.builtin_options);
    if (!options) {
      live.obstacle = "the plug-in cannot read this operator's options from TFLite";
      return;
    }
    if (node.is_custom)
      options->custom = {stored.custom_options, static_cast<std::size_t>(stored.custom_options_size)};
    define_operator(graph_, subgraph_, node, *options);
  }

  abi::Context& context_;
  source::Graph& graph_;
  source::Subgraph& subgraph_;
  IndexedVector<source::NodeIndex, LiveNode> live_nodes_;
  IndexedVector<source::NodeIndex, const abi::Node*> abi_nodes_;
};

}  // namespace

std::vector<std::uint32_t> execution_plan_of(abi::Context& context) {
  abi::IntArray* plan = nullptr;
  require_success(context.get_execution_plan(&context, &plan), "its execution plan");
  return copy_as<std::uint32_t>(plan);
}

abi::Node& node_at(abi::Context& context, std::uint32_t number, abi::Registration** registration) {
  abi::Node* node = nullptr;
  abi::Registration* unused = nullptr;
  require_success(context.get_node(&context, static_cast<std::int32_t>(number), &node,
                                   registration != nullptr ? registration : &unused),
                  "a node");
  return *node;
}

Dimensions shape_of(const abi::Tensor& tensor) {
  Dimensions shape;
  for (const std::int32_t size : elements_of(tensor.shape))
    shape.push_back(static_cast<std::uint32_t>(std::max(size, 0)));
  return shape;
}

OwnedIntArray make_int_array(std::span<const std::uint32_t> values) {
  OwnedIntArray array(static_cast<abi::IntArray*>(std::malloc(sizeof(abi::IntArray) + values.size_bytes())),
                      &std::free);
  if (!array) throw std::bad_alloc();
  array->size = static_cast<std::int32_t>(values.size());
  std::ranges::copy(values, reinterpret_cast<std::uint32_t*>(array.get() + 1));
  return array;
}

LiveGraph read_live_graph(abi::Context& context) {
  const auto graph = std::make_shared<source::Graph>(
      source::Graph{.file = kLiveModelName, .relaxed = context.allows_float16});
  try {
    LiveGraph live{.graph = graph, .nodes = LiveGraphReader(context, *graph).read()};
    analyse_live(*graph);
    return live;
  } catch (...) {
    source::rethrow_as_input_error(
        kLiveModelName, "If TFLite runs this model without the delegate, please report a bug in nnemu.");
  }
}

source::SharedGraph with_current_shapes(const source::Graph& graph, const abi::Context& context) {
  const auto resized = std::make_shared<source::Graph>(graph);
  source::Subgraph& subgraph = resized->subgraphs[resized->entry];
  // The subgraph also has constants of our own, after TFLite's tensors.
  for (const source::TensorIndex index : subgraph.tensors.indices()) {
    source::Tensor& tensor = subgraph.tensors[index];
    if (!tensor.is_stored()) tensor.declared_shape = shape_of(context.tensors[position(index)]);
  }
  try {
    analyse_live(*resized);
  } catch (...) {
    source::rethrow_as_input_error(kLiveModelName, "Check that the inputs' new shapes suit this model.");
  }
  return resized;
}

}  // namespace nnemu::tflite
