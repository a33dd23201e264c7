#include "emulator/models/onnx/quantized_groups.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/models/lowering/constants.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/onnx/quantization.h"
#include "runtime/operations/internal/conversion.h"

namespace nnemu::source::onnx {
namespace {

// Says which arguments of a node are data. Those must come from DequantizeLinear nodes, unlike parameters
// such as a shape or a list of axes.
enum class GroupKind : std::uint8_t {
  kWeighted,  // It has an input, weights that may have a scale for each channel, and perhaps an int32 bias.
  kAllInputs,
  kFirstInput,
  kMovement,  // It copies elements of its first input, so its result must have the same quantisation.
};

std::optional<GroupKind> group_kind_of(const Node& node) {
  using enum GroupKind;
  static const std::map<std::string_view, GroupKind> kKinds{{"Conv", kWeighted},
                                                            {"ConvTranspose", kWeighted},
                                                            {"Gemm", kWeighted},
                                                            {"MatMul", kWeighted},
                                                            {"Add", kAllInputs},
                                                            {"Sub", kAllInputs},
                                                            {"Mul", kAllInputs},
                                                            {"Div", kAllInputs},
                                                            {"Max", kAllInputs},
                                                            {"Min", kAllInputs},
                                                            {"Concat", kAllInputs},
                                                            {"PRelu", kAllInputs},
                                                            {"AveragePool", kFirstInput},
                                                            {"GlobalAveragePool", kFirstInput},
                                                            {"MaxPool", kFirstInput},
                                                            {"GlobalMaxPool", kFirstInput},
                                                            {"Relu", kFirstInput},
                                                            {"Clip", kFirstInput},
                                                            {"LeakyRelu", kFirstInput},
                                                            {"Sigmoid", kFirstInput},
                                                            {"Tanh", kFirstInput},
                                                            {"HardSwish", kFirstInput},
                                                            {"HardSigmoid", kFirstInput},
                                                            {"Gelu", kFirstInput},
                                                            {"Softmax", kFirstInput},
                                                            {"ReduceMean", kFirstInput},
                                                            {"Resize", kFirstInput},
                                                            {"Pad", kFirstInput},
                                                            {"BatchNormalization", kFirstInput},
                                                            {"InstanceNormalization", kFirstInput},
                                                            {"LayerNormalization", kFirstInput},
                                                            {"Reshape", kMovement},
                                                            {"Flatten", kMovement},
                                                            {"Squeeze", kMovement},
                                                            {"Unsqueeze", kMovement},
                                                            {"Transpose", kMovement},
                                                            {"Slice", kMovement},
                                                            {"Gather", kMovement},
                                                            {"Split", kMovement},
                                                            {"Tile", kMovement},
                                                            {"Expand", kMovement},
                                                            {"DepthToSpace", kMovement},
                                                            {"SpaceToDepth", kMovement}};
  const auto found = kKinds.find(node.operator_name);
  return node.domain.empty() && found != kKinds.end() ? std::optional(found->second) : std::nullopt;
}

// Says how the integers on one side of a QuantizeLinear or DequantizeLinear node stand for real numbers.
struct Encoding {
  ElementType type{};
  Quantization quantization;

  bool operator==(const Encoding&) const = default;
  bool suits_activations() const {
    return is_quantized(carrier_type(type, quantization, Target::kInternal).code) && bits_of(type) >= 8;
  }
};

class GroupFinder {
 public:
  GroupFinder(Subgraph& subgraph, Budget& budget)
      : subgraph_(subgraph),
        budget_(budget),
        writers_(subgraph.tensors.size()),
        readers_(subgraph.tensors.size()) {
    for (Node& node : subgraph.nodes) {
      for (const TensorIndex output : node.outputs) {
        if (output != kOmitted) writers_[position(output)] = &node;
      }
      for (const TensorIndex argument : node.arguments) {
        if (argument != kOmitted) readers_[position(argument)].push_back(&node);
      }
    }
    for (const TensorIndex output : subgraph.outputs) readers_[position(output)].push_back(nullptr);
  }

  void run() {
    for (Node& node : subgraph_.nodes) {
      if (const std::optional<GroupKind> kind = group_kind_of(node)) try_group(node, *kind);
    }
    for (const auto& [tensor, uses] : grouped_uses_) stop_dequantizing(tensor, uses);
  }

 private:
  std::optional<Encoding> encoding_of(const Node& node, const Tensor& integers, std::int32_t axis,
                                      std::int32_t block_size) const {
    const Tensor* scale = subgraph_.argument(node, 1);
    const Tensor* zero_point = subgraph_.argument(node, 2);
    if (block_size != 0 || scale == nullptr || scale->type != ElementType::kFloat32 ||
        is_float(integers.type) || integers.type == ElementType::kOther) {
      return std::nullopt;
    }
    budget_.allocate(scale->is_stored() ? scale->elements() * sizeof(double) : 0);
    const auto scales = stored_numbers(*scale);
    const auto zero_points = zero_point == nullptr ? std::vector<double>() : stored_numbers(*zero_point);
    if (scales.empty() ||
        (zero_point != nullptr &&
         (zero_points.size() != scales.size() || zero_point->type != integers.type)) ||
        !std::ranges::all_of(
            scales, [](double number) { return std::isnormal(static_cast<float>(number)) && number > 0; }) ||
        bits_of(integers.type) > 32) {
      return std::nullopt;
    }
    Encoding encoding{integers.type,
                      {{scales.begin(), scales.end()}, {zero_points.begin(), zero_points.end()}}};
    encoding.quantization.zero_points.resize(scales.size());
    if (scales.size() == 1) return encoding;
    const Tensor* weights = stored_source_of(node);
    if (weights == nullptr || axis < -std::ssize(weights->shape) || axis >= std::ssize(weights->shape))
      return std::nullopt;
    encoding.quantization.axis = static_cast<std::int32_t>(axis_in(weights->rank(), axis));
    return weights->shape[encoding.quantization.axis] == scales.size() ? std::optional(encoding)
                                                                       : std::nullopt;
  }

  // Returns the constant that a node converts. After quantisation-aware training it is stored as floats, and
  // a QuantizeLinear node comes in between.
  const Tensor* stored_source_of(const Node& node) const {
    const Node* writer = writers_[position(node.arguments.front())];
    const bool is_quantized_here = writer != nullptr && undoes(node, *writer);
    const Tensor* source = subgraph_.argument(is_quantized_here ? *writer : node, 0);
    return source != nullptr && source->is_stored() ? source : nullptr;
  }

  // Returns true if a DequantizeLinear node reverses a QuantizeLinear node's conversion of float32 to 8 bits.
  bool undoes(const Node& dequantize, const Node& quantize) const {
    const auto* before = quantize.op.as<QuantizeLinear>();
    const auto* after = dequantize.op.as<DequantizeLinear>();
    const auto numbers = [&](const Node& node, std::size_t at) {
      const Tensor* tensor = subgraph_.argument(node, at);
      return tensor == nullptr ? std::vector<double>() : stored_numbers(*tensor);
    };
    return before != nullptr && after != nullptr && before->axis == after->axis && before->block_size == 0 &&
           quantize.outputs.size() == 1 && subgraph_.argument(quantize, 0) != nullptr &&
           subgraph_.argument(quantize, 0)->type == ElementType::kFloat32 &&
           bits_of(subgraph_.output(quantize)->type) == 8 && numbers(quantize, 1) == numbers(dequantize, 1) &&
           numbers(quantize, 2) == numbers(dequantize, 2);
  }

  // Returns a stored constant with an encoding of its own, which is how the lowering of weights expects it.
  Tensor encoded_constant(Tensor constant, const Encoding& encoding) const {
    if (constant.type == ElementType::kFloat32 && constant.data) {
      budget_.allocate(constant.elements());
      const std::vector<float>& scales = encoding.quantization.scales;
      const std::vector<std::int64_t>& zero_points = encoding.quantization.zero_points;
      const OperandType type = plain_type(carrier_type(encoding.type, {}, Target::kInternal));
      const Dimensions channels{to_size(std::ssize(scales))};
      Emitter emitter(budget_, Target::kInternal);
      constant.data = emitter
                          .evaluate(ops::internal::kQuantize,
                                    {unpack_constant(constant, Target::kInternal, budget_),
                                     Value{{kF32, channels}, Constant::of(scales)},
                                     constant_of(type.with_dimensions(channels),
                                                 std::vector<double>(zero_points.begin(), zero_points.end())),
                                     encoding.quantization.axis},
                                    {type})
                          .front()
                          .constant;
    }
    constant.type = encoding.type;
    constant.quantization = encoding.quantization;
    return constant;
  }

  // Returns the encoding of the integers that a DequantizeLinear node turns into this tensor, if it has a
  // usable one.
  std::optional<Encoding> encoding_before(TensorIndex tensor) const {
    const Node* writer = writers_[position(tensor)];
    const auto* op = writer == nullptr ? nullptr : writer->op.as<DequantizeLinear>();
    if (op == nullptr || subgraph_.tensors[tensor].type != ElementType::kFloat32 ||
        writer->outputs.size() != 1)
      return std::nullopt;
    return encoding_of(*writer, *subgraph_.argument(*writer, 0), op->axis, op->block_size);
  }

  // All readers must quantise the tensor in the same way.
  std::optional<Encoding> encoding_after(TensorIndex tensor) const {
    std::optional<Encoding> common;
    for (const Node* reader : readers_[position(tensor)]) {
      const auto* op = reader == nullptr ? nullptr : reader->op.as<QuantizeLinear>();
      if (op == nullptr || reader->arguments.front() != tensor || subgraph_.output(*reader) == nullptr)
        return std::nullopt;
      const std::optional<Encoding> encoding =
          encoding_of(*reader, *subgraph_.output(*reader), op->axis, op->block_size);
      if (!encoding || !encoding->suits_activations() || (common && common != encoding)) return std::nullopt;
      common = encoding;
    }
    return common;
  }

  // Clamping and rounding give the same in either order, so a group may end with a Relu or a Clip.
  TensorIndex after_clamp(TensorIndex tensor) const {
    const std::vector<Node*>& readers = readers_[position(tensor)];
    if (readers.size() != 1 || readers[0] == nullptr) return tensor;
    const Node& reader = *readers[0];
    const bool clamps =
        reader.domain.empty() && (reader.operator_name == "Relu" || reader.operator_name == "Clip");
    const bool has_fixed_bounds = std::all_of(
        reader.arguments.begin() + 1, reader.arguments.end(),
        [&](TensorIndex bound) { return bound == kOmitted || subgraph_.tensors[bound].is_stored(); });
    return clamps && has_fixed_bounds && reader.arguments.front() == tensor &&
                   subgraph_.output(reader) != nullptr
               ? reader.outputs.front()
               : tensor;
  }

  // The integer kernels add the bias to their sums as it is, so it must have the scale of those.
  static bool is_bias_for(const Encoding& bias, const Encoding& input, const Encoding& weights) {
    const std::vector<float>& scales = weights.quantization.scales;
    if (bias.type != ElementType::kInt32 || bias.quantization.scales.size() != scales.size()) return false;
    for (std::size_t at = 0; at < scales.size(); ++at) {
      const float expected = input.quantization.scale() * scales[at];
      if (std::abs(bias.quantization.scales[at] - expected) > 1e-6F * expected ||
          bias.quantization.zero_point(at) != 0)
        return false;
    }
    return true;
  }

  // Returns the encodings of the arguments that are data, or none if the node cannot head a group.
  std::vector<Encoding> input_encodings(const Node& node, GroupKind kind) const {
    const bool takes_all = kind == GroupKind::kWeighted || kind == GroupKind::kAllInputs;
    std::vector<Encoding> encodings;
    for (const TensorIndex argument : node.arguments) {
      if (argument == kOmitted || (!takes_all && !encodings.empty())) break;
      const std::optional<Encoding> encoding = encoding_before(argument);
      if (!encoding) return {};
      bool fits = encoding->suits_activations();
      // The size of `encodings` is this argument's position, so 1 is the weights and 2 is the bias.
      if (kind == GroupKind::kWeighted && encodings.size() == 1)
        fits |= bits_of(encoding->type) <= 8 && stored_source_of(*writers_[position(argument)]) != nullptr;
      if (kind == GroupKind::kWeighted && encodings.size() == 2) {
        fits = stored_source_of(*writers_[position(argument)]) != nullptr &&
               is_bias_for(*encoding, encodings[0], encodings[1]);
      }
      if (!fits) return {};
      encodings.push_back(*encoding);
    }
    return encodings;
  }

  void try_group(Node& node, GroupKind kind) {
    const std::vector<Encoding> inputs = input_encodings(node, kind);
    if (inputs.empty()) return;
    std::vector<Encoding> outputs;
    for (const TensorIndex output : node.outputs) {
      const std::optional<Encoding> encoding =
          output == kOmitted ? std::nullopt : encoding_after(after_clamp(output));
      if (!encoding || (kind == GroupKind::kMovement && encoding != inputs.front())) return;
      outputs.push_back(*encoding);
    }
    for (std::size_t at = 0; at < inputs.size(); ++at)
      grouped_uses_[node.arguments[at]].push_back({&node, at});
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const TensorIndex last = after_clamp(node.outputs[at]);
      set_encoding(node.outputs[at], outputs[at]);
      set_encoding(last, outputs[at]);
      if (last != node.outputs[at]) merge(*writers_[position(last)], node);
      for (Node* quantize : readers_[position(last)]) {
        make_identity(*quantize);
        merge(*quantize, node);
      }
    }
  }

  struct Use {
    Node* node;
    std::size_t argument;
  };

  // Makes the grouped nodes read integers in place of `tensor`, which a DequantizeLinear node writes. If
  // other nodes still need the floats, the groups get a new tensor, and otherwise that node becomes an
  // Identity.
  void stop_dequantizing(TensorIndex tensor, const std::vector<Use>& uses) {
    Node& dequantize = *writers_[position(tensor)];
    const std::optional<Encoding> encoding = encoding_before(tensor);
    const bool has_other_readers = uses.size() != readers_[position(tensor)].size();
    if (!has_other_readers) merge_dequantization(dequantize, uses);
    TensorIndex quantized = tensor;
    if (const Tensor* constant = stored_source_of(dequantize)) {
      quantized = subgraph_.tensors.add(encoded_constant(*constant, *encoding));
      if (!has_other_readers) dequantize.arguments.front() = quantized;
    } else if (has_other_readers) {
      quantized = subgraph_.tensors.add({.name = subgraph_.tensors[tensor].name,
                                         .type = encoding->type,
                                         .quantization = encoding->quantization});
      dequantize.outputs.push_back(quantized);
    }
    if (!has_other_readers) {
      make_identity(dequantize);
      set_encoding(tensor, *encoding);
    }
    for (const Use& use : uses) use.node->arguments[use.argument] = quantized;
  }

  // ONNX Runtime gives each group its own copy of a shared DequantizeLinear node. Here the one node goes with
  // the node that writes its integers, so that the groups do not come to depend on each other.
  void merge_dequantization(Node& dequantize, const std::vector<Use>& uses) {
    const bool is_shared = uses.front().node != uses.back().node;
    const Node* writer = writers_[position(dequantize.arguments.front())];
    if (is_shared && writer != nullptr && stored_source_of(dequantize) == nullptr) {
      merge(dequantize, *writer);
    } else {
      merge(dequantize, *uses.front().node);
    }
  }

  void merge(Node& node, const Node& into) const {
    node.role = Role::kMerged;
    node.head = into.runs() ? static_cast<NodeIndex>(&into - subgraph_.nodes.data()) : into.head;
  }

  void set_encoding(TensorIndex tensor, const Encoding& encoding) {
    subgraph_.tensors[tensor].type = encoding.type;
    subgraph_.tensors[tensor].quantization = encoding.quantization;
  }

  static void make_identity(Node& node) {
    node.op = Identity{};
    node.arguments.resize(1);
  }

  Subgraph& subgraph_;
  Budget& budget_;
  std::vector<Node*> writers_;
  std::vector<std::vector<Node*>>
      readers_;  // An entry is null for each time that the subgraph returns the tensor.
  std::map<TensorIndex, std::vector<Use>> grouped_uses_;  // By the output of a DequantizeLinear node.
};

}  // namespace

std::vector<double> stored_numbers(const Tensor& tensor) {
  if (!tensor.is_stored()) return {};
  Budget budget(0);
  const Value value = unpack_constant(tensor, Target::kInternal, budget);
  return value.constant && value.code() != kOpaque ? value.numbers() : std::vector<double>();
}

void form_quantized_groups(Subgraph& subgraph, Budget& budget) {
  const auto dequantizes = [](const Node& node) { return node.op.as<DequantizeLinear>() != nullptr; };
  if (std::ranges::any_of(subgraph.nodes, dequantizes)) GroupFinder(subgraph, budget).run();
}

}  // namespace nnemu::source::onnx
