#include "emulator/simulation/devices/timing/node_load.h"

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <utility>

#include "emulator/frameworks/support/node_support.h"
#include "emulator/models/nnapi/operation.h"
#include "emulator/models/operators/binary.h"
#include "emulator/models/operators/control_flow.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/onnx/elementwise.h"
#include "emulator/models/operators/onnx/reduction.h"
#include "emulator/models/operators/unary.h"
#include "emulator/simulation/devices/source_nodes.h"
#include "runtime/operations/internal/windows.h"

namespace nnemu {
namespace {

using Fusion = NodeLoad::Fusion;
using source::WorkClass;

constexpr std::uint32_t kLeastWinogradChannels = 16;
constexpr double kMostSmallDepthwiseTaps = 25;
constexpr double kMostFirstLayerTaps = 49;

std::uint32_t clamped_size(double size) { return static_cast<std::uint32_t>(std::min(size, 1e9)); }

struct ConvolutionSizes {
  bool is_depthwise = false;
  double taps = 1;                   // The positions in its window.
  bool is_plain_3x3 = false;         // True for a 3 by 3 window with no stride and no dilation.
  std::uint32_t group_channels = 0;  // The input channels of one group.
  std::uint32_t all_channels = 0;    // The input channels of all groups.
};

void describe_convolution(const ConvolutionSizes& sizes, NodeLoad& load) {
  using enum OperatorClass;
  if (sizes.is_depthwise) {
    load.kind = sizes.taps > kMostSmallDepthwiseTaps ? kLargeDepthwiseConvolution : kDepthwiseConvolution;
    return;
  }
  load.input_channels = sizes.group_channels;
  load.is_grouped = sizes.all_channels > sizes.group_channels;
  const bool suits_winograd =
      sizes.is_plain_3x3 && !load.is_grouped && sizes.group_channels >= kLeastWinogradChannels;
  if (sizes.taps == 1) {
    load.kind = kPointwiseConvolution;
  } else if (sizes.all_channels <= kImageInputChannels && sizes.taps > kMostFirstLayerTaps) {
    // A window this large, as in a patch embedding or a filter bank, fills the vectors that its channels do
    // not.
    load.kind = kConvolution;
    load.input_channels = clamped_size(sizes.taps * sizes.group_channels);
  } else if (sizes.all_channels <= kImageInputChannels) {
    load.kind = kFirstConvolution;
  } else {
    load.kind = suits_winograd ? kConvolution3x3 : kConvolution;
  }
}

void describe_product(bool has_constant_matrix, const Dimensions& output, NodeLoad& load) {
  load.kind = has_constant_matrix ? OperatorClass::kMatrixProduct : OperatorClass::kActivationProduct;
  if (load.output_elements == 0) return;
  load.output_channels = output.empty() ? 1 : output.back();
  load.input_channels = clamped_size(load.amounts.work / 2 / load.output_elements);
  // All the matrices of a batch can share one product only if they share the other matrix.
  load.height = has_constant_matrix || output.size() < 2
                    ? clamped_size(load.output_elements / load.output_channels)
                    : output[output.size() - 2];
}

// Pooling a whole image is the same work as a reduction over its height and width.
void describe_pooling(const Dimensions& input, const Dimensions& output, NodeLoad& load) {
  if (input.size() < 3 || input.size() != output.size()) return;
  const auto is_long = [](std::uint32_t size) { return size > 1; };
  if (std::count_if(output.begin() + 1, output.end(), is_long) <= 1 &&
      load.amounts.work == static_cast<double>(source::element_count(input)))
    load.kind = OperatorClass::kReduction;
}

bool is_elementwise(OperatorClass kind) {
  return kind >= OperatorClass::kElementwise && kind <= OperatorClass::kConversion;
}

OperatorClass class_of(WorkClass kind) {
  using enum OperatorClass;
  static constexpr std::pair<WorkClass, OperatorClass> kClasses[] = {
      {WorkClass::kNone, kCopy},
      {WorkClass::kConvolution, kConvolution},
      {WorkClass::kDepthwiseConvolution, kDepthwiseConvolution},
      {WorkClass::kMatrixProduct, kMatrixProduct},
      {WorkClass::kRecurrent, kRecurrent},
      {WorkClass::kElementwise, kElementwise},
      {WorkClass::kDivision, kDivision},
      {WorkClass::kTranscendental, kTranscendental},
      {WorkClass::kConversion, kConversion},
      {WorkClass::kSoftmax, kSoftmax},
      {WorkClass::kNormalization, kNormalization},
      {WorkClass::kReduction, kReduction},
      {WorkClass::kPooling, kPooling},
      {WorkClass::kResize, kResize},
      {WorkClass::kTranspose, kTranspose},
      {WorkClass::kCopy, kCopy}};
  const auto* found = std::ranges::find(kClasses, kind, &std::pair<WorkClass, OperatorClass>::first);
  return found == std::end(kClasses) ? kOther : found->second;
}

// The bodies of a file's loops are timed by the internal operations that they run.
OperatorClass class_of_internal(OperationCode code) {
  using enum OperatorClass;
  using ops::internal::Family;
  if (code == ops::internal::kPool) return kPooling;
  static constexpr std::pair<Family, OperatorClass> kClassesFromLast[] = {
      {Family::kRecurrent, kRecurrent}, {Family::kResampling, kResize},
      {Family::kWindows, kConvolution}, {Family::kLinearAlgebra, kMatrixProduct},
      {Family::kSearch, kOther},        {Family::kReduction, kReduction},
      {Family::kShapes, kCopy},         {Family::kConversion, kConversion}};
  for (const auto& [family, kind] : kClassesFromLast) {
    if (code >= ops::internal::code_in(family, 0)) return kind;
  }
  return kElementwise;
}

OperatorClass class_of(OperationCode code) {
  if (code >= OperationCode::kFirstInternal && !is_extension(code)) return class_of_internal(code);
  using enum OperationCode;
  const auto is = [&](std::initializer_list<OperationCode> codes) {
    return std::ranges::find(codes, code) != codes.end();
  };
  if (is({kConv2D, kGroupedConv2D, kTransposeConv2D})) return OperatorClass::kConvolution;
  if (is({kDepthwiseConv2D})) return OperatorClass::kDepthwiseConvolution;
  if (is({kFullyConnected, kBatchMatmul})) return OperatorClass::kMatrixProduct;
  if (is({kAdd,  kSub,       kMul,     kRelu,         kRelu1,      kRelu6,     kHardSwish, kPrelu,
          kAbs,  kNeg,       kFloor,   kMaximum,      kMinimum,    kSelect,    kEqual,     kNotEqual,
          kLess, kLessEqual, kGreater, kGreaterEqual, kLogicalAnd, kLogicalOr, kLogicalNot}))
    return OperatorClass::kElementwise;
  if (is({kDiv})) return OperatorClass::kDivision;
  if (is({kLogistic, kTanh, kExp, kLog, kPow, kSin, kSqrt, kRsqrt, kElu}))
    return OperatorClass::kTranscendental;
  if (is({kQuantize, kDequantize, kCast})) return OperatorClass::kConversion;
  if (is({kSoftmax, kLogSoftmax})) return OperatorClass::kSoftmax;
  if (is({kL2Normalization, kLocalResponseNormalization, kInstanceNormalization}))
    return OperatorClass::kNormalization;
  if (is({kMean, kArgmax, kArgmin, kReduceAll, kReduceAny, kReduceMax, kReduceMin, kReduceProd, kReduceSum}))
    return OperatorClass::kReduction;
  if (is({kAveragePool2D, kMaxPool2D, kL2Pool2D})) return OperatorClass::kPooling;
  if (is({kResizeBilinear, kResizeNearestNeighbor})) return OperatorClass::kResize;
  if (is({kTranspose, kDepthToSpace, kSpaceToDepth, kBatchToSpaceNd, kSpaceToBatchNd, kChannelShuffle}))
    return OperatorClass::kTranspose;
  if (is({kConcatenation, kReshape, kSqueeze, kExpandDims, kPad, kPadV2, kMirrorPad, kSlice, kStridedSlice,
          kSplit, kGather, kEmbeddingLookup, kTile, kPack, kReverse, kFill}))
    return OperatorClass::kCopy;
  if (is({kLstm, kRnn, kSvdf, kQuantizedLstm, kQuantized16bitLstm, kUnidirectionalSequenceLstm,
          kUnidirectionalSequenceRnn, kBidirectionalSequenceLstm, kBidirectionalSequenceRnn}))
    return OperatorClass::kRecurrent;
  return OperatorClass::kOther;
}

// Returns true if a transpose between these shapes can only have moved axes of size 1.
bool keeps_element_order(Dimensions from, Dimensions to) {
  std::erase(from, 1U);
  std::erase(to, 1U);
  if (from != to) return false;
  std::ranges::sort(from);
  return std::ranges::adjacent_find(from) == from.end();
}

// Describes the nodes of one step of a source graph.
// Judges one axis of a 3x3 convolution from its sizes. An axis of up to five elements always passes.
bool has_unit_stride(std::uint32_t input, std::uint32_t output) { return output + 2 >= input; }

class NodeDescriber {
 public:
  NodeDescriber(const source::Graph& graph, std::span<const source::NodeIndex> step)
      : main_(graph.main()), is_channels_first_(graph.format == source::Format::kOnnx), step_(step) {}

  NodeLoad describe(const source::Node& node) const {
    const source::Work& work = node.work;
    NodeLoad load{.kind = class_of(work.kind),
                  .runs = !is_computed_once(main_, node),
                  .amounts = {work.operations(), work.bytes_read + work.bytes_written, work.weight_bytes}};
    list_tensors(node, load);
    if (!load.runs || work.kind == WorkClass::kNone) {
      load.fusion = Fusion::kAlias;
      return load;
    }
    // The arguments of a fused operator are in no particular order, unlike its inputs.
    const bool is_fused_operator = node.op.as<source::Call>() != nullptr;
    const std::vector<source::TensorIndex>& operands = is_fused_operator ? node.inputs : node.arguments;
    const source::Tensor* input = is_fused_operator ? main_.input(node, 0) : main_.argument(node, 0);
    if (is_fused_operator) leave_out_inner_traffic(node, load);
    const source::Tensor* output = main_.output(node);
    if (input != nullptr) load.type = frameworks::operand_code_of(input->type).value_or(load.type);
    if (node.op.as<source::NnapiOperation>() != nullptr) {
      if (const auto code = find_by_name<OperationCode>(node.operator_name)) load.kind = class_of(*code);
    }
    // The arguments of a loop or a branch say nothing about the work inside it.
    const bool is_one_operator = node.subgraphs.empty() || is_fused_operator;
    if (input == nullptr || output == nullptr || !is_one_operator) return load;

    load.output_elements = static_cast<double>(output->elements());
    if (work.kind == WorkClass::kConvolution || work.kind == WorkClass::kDepthwiseConvolution) {
      describe_window(node, operands, *output, load);
    } else if (work.kind == WorkClass::kMatrixProduct) {
      const auto is_constant_matrix = [&](source::TensorIndex index) {
        return index != source::kOmitted && main_.tensors[index].is_constant() &&
               main_.tensors[index].rank() > 1;
      };
      describe_product(std::ranges::any_of(operands, is_constant_matrix), output->shape, load);
    } else if (load.kind == OperatorClass::kPooling) {
      describe_pooling(input->shape, output->shape, load);
    } else if (node.op.as<source::Transpose>() != nullptr) {
      if (keeps_element_order(input->shape, output->shape)) load.fusion = Fusion::kAlias;
    } else if (is_elementwise(load.kind)) {
      describe_elementwise(node, load);
    }
    return load;
  }

 private:
  // Returns 0 unless the tensor is an image. ONNX also uses four axes for attention and for channels-last
  // data, so the nodes before the tensor decide. A few of them are enough, which keeps the cost linear.
  std::uint32_t channels_of(source::TensorIndex index) const {
    constexpr int kMostStepsBack = 12;
    const Dimensions& shape = main_.tensors[index].shape;
    if (shape.size() != 4) return 0;
    if (!is_channels_first_) return shape.back();
    for (int step = 0; step < kMostStepsBack && main_.uses[index].writer; ++step) {
      const source::Node& writer = main_.nodes[*main_.uses[index].writer];
      const WorkClass kind = writer.work.kind;
      if (kind == WorkClass::kConvolution || kind == WorkClass::kDepthwiseConvolution) break;
      if (kind == WorkClass::kMatrixProduct || writer.op.as<source::Transpose>() != nullptr) return 0;
      const auto earlier = std::ranges::find_if(writer.arguments, [&](source::TensorIndex argument) {
        return is_activation(argument) && main_.tensors[argument].rank() == 4;
      });
      if (earlier == writer.arguments.end()) return 0;
      if (kind == WorkClass::kNone && main_.tensors[*earlier].shape != main_.tensors[index].shape) return 0;
      index = *earlier;
    }
    return shape[1];
  }

  bool is_activation(source::TensorIndex index) const {
    return index != source::kOmitted && !main_.tensors[index].is_constant();
  }

  void list_tensors(const source::Node& node, NodeLoad& load) const {
    double whole_inputs = 0;
    for (const source::TensorIndex index : node.arguments) {
      if (index == source::kOmitted) continue;
      const source::Tensor& tensor = main_.tensors[index];
      if (!tensor.is_constant()) {
        load.inputs.push_back({position(index), tensor.bytes(), channels_of(index)});
        whole_inputs += tensor.bytes();
      } else if (2 * tensor.bytes() >= node.work.weight_bytes) {
        load.has_float32_weights = tensor.type == source::ElementType::kFloat32;
        load.has_int4_weights = source::bits_of(tensor.type) == 4;
      }
    }
    // A slice or a gather reads only part of its input.
    if (whole_inputs > node.work.bytes_read) {
      for (NodeLoad::Activation& input : load.inputs) input.bytes *= node.work.bytes_read / whole_inputs;
    }
    for (const source::TensorIndex index : node.outputs) {
      if (!is_activation(index)) continue;
      const source::TensorUses& uses = main_.uses[index];
      const auto is_outside = [&](source::NodeIndex reader) {
        return !std::ranges::binary_search(step_, reader);
      };
      load.outputs.push_back({position(index), node.work.bytes_written > 0 ? main_.tensors[index].bytes() : 0,
                              channels_of(index),
                              uses.is_output || std::ranges::any_of(uses.readers, is_outside)});
    }
  }

  // The work of a fused operator is that of the nodes that it expands to, but their tensors are never stored.
  void leave_out_inner_traffic(const source::Node& node, NodeLoad& load) const {
    double activations = 0;
    for (const auto* tensors : {&load.inputs, &load.outputs}) {
      for (const NodeLoad::Activation& tensor : *tensors) activations += tensor.bytes;
    }
    double constants = 0;
    for (const source::TensorIndex index : node.inputs) {
      if (index != source::kOmitted && !is_activation(index)) constants += main_.tensors[index].bytes();
    }
    load.amounts.activation_bytes = std::min(load.amounts.activation_bytes, activations);
    load.amounts.constant_bytes = std::min(load.amounts.constant_bytes, constants);
  }

  // The first of `operands` is the image.
  void describe_window(const source::Node& node, std::span<const source::TensorIndex> operands,
                       const source::Tensor& output, NodeLoad& load) const {
    const source::Tensor& input = main_.tensors[operands.front()];
    const auto filter = std::ranges::find_if(operands.begin() + 1, operands.end(), [&](auto index) {
      return index != source::kOmitted && main_.tensors[index].rank() == input.rank();
    });
    if (input.rank() < 3 || output.rank() != input.rank() || filter == operands.end() ||
        load.output_elements == 0)
      return;
    const auto* plain = node.op.as<source::Convolution>();
    const auto* transposed = node.op.as<source::TransposedConvolution>();
    const source::Layout usual =
        is_channels_first_ ? source::Layout::kChannelsFirst : source::Layout::kChannelsLast;
    const source::Layout layout = plain != nullptr ? plain->window.layout : usual;
    const source::ImageShape from = source::ImageShape::of(input.shape, layout);
    const source::ImageShape to = source::ImageShape::of(output.shape, layout);
    load.output_channels = to.channels;
    // A transposed convolution applies its filter at each position of its input.
    if (const Dimensions& positions = transposed != nullptr ? from.spatial : to.spatial;
        positions.size() == 2) {
      load.height = positions[0];
      load.width = positions[1];
    }
    if (transposed != nullptr) {
      load.input_channels = from.channels / static_cast<std::uint32_t>(std::max(transposed->groups, 1));
      load.is_grouped = transposed->groups > 1;
      // It is a matrix product with one column for each output channel and each position of the window.
      load.output_channels = clamped_size(static_cast<double>(main_.tensors[*filter].elements()) /
                                          std::max(load.input_channels, 1U));
      return;
    }
    const source::FilterLayout usual_filter =
        is_channels_first_ ? source::FilterLayout::kOIS : source::FilterLayout::kOSI;
    const source::FilterShape shape = source::FilterShape::of(
        main_.tensors[*filter].shape, plain != nullptr ? plain->filter_layout : usual_filter);
    // A fused or quantised convolution hides its strides, but its sizes show them.
    const bool is_dense = std::ranges::equal(from.spatial, to.spatial, has_unit_stride) &&
                          (plain == nullptr || !plain->window.is_dilated());
    describe_convolution({.is_depthwise = node.work.kind == WorkClass::kDepthwiseConvolution,
                          .taps = static_cast<double>(source::element_count(shape.spatial)),
                          .is_plain_3x3 = is_dense && shape.spatial == Dimensions{3, 3},
                          .group_channels = shape.inputs,
                          .all_channels = from.channels},
                         load);
  }

  void describe_elementwise(const source::Node& node, NodeLoad& load) const {
    using Pairwise = source::Binary::Function;
    using Single = source::Unary::Function;
    const auto* binary = node.op.as<source::Binary>();
    const auto* unary = node.op.as<source::Unary>();
    load.fusion = Fusion::kElementwise;
    if (node.op.as<source::onnx::Clip>() != nullptr ||
        (unary != nullptr && unary->function >= Single::kRelu && unary->function <= Single::kRelu0To1)) {
      load.fusion = Fusion::kClamp;
    } else if (node.op.as<source::onnx::BatchNormalization>() != nullptr ||
               (binary != nullptr && binary->function == Pairwise::kAdd && load.inputs.size() == 1)) {
      load.fusion = Fusion::kBias;
    } else if (binary != nullptr && binary->function == Pairwise::kDiv) {
      // Compilers turn a division by one constant number into a multiplication.
      const source::Tensor* divisor = main_.argument(node, 1);
      if (divisor != nullptr && divisor->is_constant() && divisor->elements() == 1)
        load.kind = OperatorClass::kElementwise;
    }
  }

  const source::Subgraph& main_;
  bool is_channels_first_;
  std::span<const source::NodeIndex> step_;
};

// NNAPI's filters are [outputs, height, width, inputs], and its images are taken to be channels-last.
void describe_nnapi_window(OperationCode code, const Dimensions& input, const Dimensions& filter,
                           const Dimensions& output, NodeLoad& load) {
  if (filter.size() != 4) return;
  const bool is_depthwise = code == OperationCode::kDepthwiseConv2D;
  const bool is_transposed = code == OperationCode::kTransposeConv2D;
  const bool has_shapes = input.size() == 4 && output.size() == 4;
  load.output_channels = is_depthwise ? filter[3] : filter[0];
  if (has_shapes) {
    load.height = (is_transposed ? input : output)[1];
    load.width = (is_transposed ? input : output)[2];
  }
  if (is_transposed) {
    load.input_channels = filter[3];
    load.output_channels = clamped_size(static_cast<double>(filter[0]) * filter[1] * filter[2]);
    return;
  }
  const bool is_grouped = has_shapes && code == OperationCode::kGroupedConv2D;
  describe_convolution(
      {.is_depthwise = is_depthwise || (is_grouped && filter[3] == 1),
       .taps = static_cast<double>(filter[1]) * filter[2],
       .is_plain_3x3 = has_shapes && filter[1] == 3 && filter[2] == 3 &&
                       has_unit_stride(input[1], output[1]) && has_unit_stride(input[2], output[2]),
       .group_channels = filter[3],
       .all_channels = is_grouped ? input[3] : filter[3]},
      load);
}

Fusion fusion_of(OperationCode code, OperatorClass kind, bool has_constant_operand) {
  using enum OperationCode;
  if (code == kReshape || code == kSqueeze || code == kExpandDims) return Fusion::kAlias;
  if (code == kRelu || code == kRelu1 || code == kRelu6) return Fusion::kClamp;
  if (code == kAdd && has_constant_operand) return Fusion::kBias;
  return is_elementwise(kind) ? Fusion::kElementwise : Fusion::kNone;
}

}  // namespace

ModelPrecision precision_of(OperandCode type) {
  using enum OperandCode;
  if (type == kTensorFloat16) return ModelPrecision::kFloat16;
  if (type == kTensorQuant16Symm || type == kTensorQuant16Asymm) return ModelPrecision::kW8a16;
  return is_quantized(type) || type == kTensorBool8 ? ModelPrecision::kInt8 : ModelPrecision::kFloat32;
}

std::vector<NodeLoad> loads_of_nodes(const source::Graph& graph, std::span<const source::NodeIndex> nodes) {
  const NodeDescriber describer(graph, nodes);
  std::vector<NodeLoad> loads;
  loads.reserve(nodes.size());
  for (const source::NodeIndex node : nodes) loads.push_back(describer.describe(graph.main().nodes[node]));
  return loads;
}

NodeLoad load_of_operation(const Model& model, const Operation& operation,
                           const ops::OperationLoad& amounts) {
  NodeLoad load{.kind = class_of(operation.code), .runs = !operation.is_auxiliary, .amounts = amounts};
  if (!load.runs) load.fusion = Fusion::kAlias;
  if (!load.runs || operation.inputs.empty()) return load;
  const Operand& input = model.operands[operation.inputs[0]];
  load.type = input.type.code;
  if (operation.outputs.empty()) return load;

  const Operand& second = model.operands[operation.inputs[operation.inputs.size() > 1 ? 1 : 0]];
  const OperandType& output = model.operands[operation.outputs[0]].type;
  const bool has_constant = input.lifetime == Lifetime::kConstant || second.lifetime == Lifetime::kConstant;
  load.has_float32_weights = is_float32(second.type.code);
  if (output.has_known_size()) load.output_elements = static_cast<double>(output.elements());
  if (operation.code >= OperationCode::kFirstInternal) return load;
  if (load.kind == OperatorClass::kConvolution || load.kind == OperatorClass::kDepthwiseConvolution) {
    describe_nnapi_window(operation.code, input.type.dimensions, second.type.dimensions, output.dimensions,
                          load);
  } else if (load.kind == OperatorClass::kMatrixProduct) {
    describe_product(has_constant, output.dimensions, load);
  } else if (load.kind == OperatorClass::kPooling) {
    describe_pooling(input.type.dimensions, output.dimensions, load);
  } else if (load.kind == OperatorClass::kDivision && second.lifetime == Lifetime::kConstant &&
             second.type.elements() == 1) {
    load.kind = OperatorClass::kElementwise;
  }
  load.fusion = fusion_of(operation.code, load.kind, has_constant);
  return load;
}

std::vector<NodeLoad> loads_of_operations(const Model& model,
                                          const IndexedVector<OperationIndex, ops::OperationLoad>& amounts) {
  const auto list = [&](const std::vector<OperandIndex>& operands,
                        std::vector<NodeLoad::Activation>& listed) {
    for (const OperandIndex index : operands) {
      const Operand& operand = model.operands[index];
      if (!operand.type.is_tensor() || operand.lifetime == Lifetime::kConstant) continue;
      listed.push_back({position(index),
                        operand.type.has_known_size() ? static_cast<double>(operand.type.bytes()) : 0,
                        operand.type.rank() == 4 ? operand.type.dimensions.back() : 0,
                        operand.lifetime == Lifetime::kOutput});
    }
  };
  std::vector<NodeLoad> loads;
  loads.reserve(amounts.size());
  for (const OperationIndex index : amounts.indices()) {
    const Operation& operation = model.operations[index];
    NodeLoad& load = loads.emplace_back(load_of_operation(model, operation, amounts[index]));
    list(operation.inputs, load.inputs);
    list(operation.outputs, load.outputs);
  }
  return loads;
}

}  // namespace nnemu
