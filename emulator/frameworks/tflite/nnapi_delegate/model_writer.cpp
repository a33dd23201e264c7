#include "emulator/frameworks/tflite/nnapi_delegate/model_writer.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/graph/errors.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/lowering/sparse.h"
#include "runtime/core/format.h"
#include "runtime/core/half.h"

namespace nnemu::frameworks {
namespace {

using SharedConstant = std::shared_ptr<const Constant>;

void require_accepted(const Status& status) {
  if (!status.ok()) source::unsupported("NNAPI refuses it: {}", status.message());
}

std::int32_t narrowed(double number) {
  using Limits = std::numeric_limits<std::int32_t>;
  if (!(number >= Limits::min() && number <= Limits::max()))
    source::unsupported("{} does not fit an int32", number);
  return static_cast<std::int32_t>(number);
}

// The converted weights are cached with the original, because a partition may be built twice in each
// simulation.
SharedConstant widened(const Constant& halves) {
  return *halves.derived<SharedConstant>("float16 as float32", [&] {
    std::vector<float> floats(halves.bytes().size() / sizeof(Half));
    for (std::size_t at = 0; at < floats.size(); ++at) {
      Half half{};
      std::memcpy(&half, halves.bytes().data() + at * sizeof half, sizeof half);
      floats[at] = static_cast<float>(half);
    }
    return Constant::of(std::move(floats));
  });
}

SharedConstant plus_128(const Constant& signed_bytes) {
  return *signed_bytes.derived<SharedConstant>("int8 as uint8", [&] {
    std::vector<std::byte> bytes(signed_bytes.bytes().size());
    NnapiPort{.adds_128 = true}.copy_in(signed_bytes.bytes(), bytes);
    return Constant::of(std::move(bytes));
  });
}

OperandType per_channel_type(const source::Tensor& tensor) {
  const source::Quantization& quantization = tensor.quantization;
  ChannelScales channels{static_cast<std::uint32_t>(quantization.axis), quantization.scales};
  if (channels.scales.size() == 1)
    channels.scales.assign(size_along(tensor.shape, quantization.axis), quantization.scale());
  return {.code = OperandCode::kTensorQuant8SymmPerChannel,
          .dimensions = tensor.shape,
          .channels = std::make_shared<const ChannelScales>(std::move(channels))};
}

}  // namespace

const SharedConstant& stored_bytes(const source::Tensor& tensor) {
  if (!tensor.data)
    source::unsupported("the values of tensor {} are in a file that is missing", in_quotes(tensor.name));
  return tensor.data;
}

ModelWriter::ModelWriter(const source::Subgraph& subgraph, const NodeList& partition, TargetLevels levels,
                         source::Budget& budget)
    : subgraph_(subgraph), partition_(partition.begin(), partition.end()), levels_(levels), budget_(budget) {}

void ModelWriter::begin(const NodeContext& node, bool converts_int8) {
  node_ = node;
  if (levels_.highest >= FeatureLevel::k4) {
    int8_form_ = Int8Form::kSigned;
  } else {
    int8_form_ = converts_int8 ? Int8Form::kUnsigned : Int8Form::kSymmetric;
  }
}

OperandType ModelWriter::operand_type(const source::Tensor& tensor, Int8Form form) const {
  using enum OperandCode;
  const source::Quantization& quantization = tensor.quantization;
  const auto zero_point = [&](int offset) {
    return narrowed(static_cast<double>(quantization.zero_point()) + offset);
  };
  // NNAPI requires a positive scale for an 8-bit type, so a tensor without one gets 1.
  const float scale = quantization.scale() == 0 ? 1 : quantization.scale();
  if (is_8_bit(tensor.type) && quantization.is_per_channel()) return per_channel_type(tensor);
  switch (tensor.type) {
    case ElementType::kFloat32:
      return {kTensorFloat32, tensor.shape};
    case ElementType::kFloat16:
      return {kTensorFloat16, tensor.shape};
    case ElementType::kBool:
      return {kTensorBool8, tensor.shape};
    case ElementType::kInt32:
      if (quantization.is_per_channel()) return {kTensorInt32, tensor.shape};
      return {kTensorInt32, tensor.shape, quantization.scale(), zero_point(0)};
    case ElementType::kInt16:
      return {kTensorQuant16Symm, tensor.shape, quantization.scale(), zero_point(0)};
    case ElementType::kUint8:
      // Old files label the signed weights of a hybrid operator as uint8.
      if (form == Int8Form::kSymmetric && node().input(0).type == ElementType::kFloat32 &&
          tensor.is_constant()) {
        return {kTensorQuant8Symm, tensor.shape, scale, zero_point(0)};
      }
      return {kTensorQuant8Asymm, tensor.shape, scale, zero_point(0)};
    case ElementType::kInt8:
      if (form == Int8Form::kPerChannel) return per_channel_type(tensor);
      if (form == Int8Form::kUnsigned) return {kTensorQuant8Asymm, tensor.shape, scale, zero_point(128)};
      return {form == Int8Form::kSigned ? kTensorQuant8AsymmSigned : kTensorQuant8Symm, tensor.shape, scale,
              zero_point(0)};
    default:
      source::unsupported("tensor {} is {}, for which the delegate has no NNAPI type", in_quotes(tensor.name),
                          name_of(tensor.type));
  }
}

OperandIndex ModelWriter::input(std::size_t at, Int8Form form) {
  if (!node().has_input(at)) source::unsupported("it has no input {}", at);
  const TensorIndex index = node().node().inputs[at];
  if (const auto known = operand_of_.find(index); known != operand_of_.end()) return known->second;

  const source::Tensor& tensor = node().tensor(index);
  OperandType type = operand_type(tensor, form);
  if (type.dimensions.empty()) type.dimensions = {1};  // NNAPI would read no dimensions as an unknown rank.
  const OperandIndex operand = add_operand(std::move(type), tensor.name);
  const Boundary port = boundary(index, operand);
  if (const SharedConstant bytes = constant_bytes(at)) {
    require_accepted(builder_.set_value(operand, port.port.adds_128 ? plus_128(*bytes) : bytes));
  } else {
    inputs_.push_back(port);
  }
  return operand_of_[index] = operand;
}

// Returns null for an input that is given to the model at run time.
SharedConstant ModelWriter::constant_bytes(std::size_t at) {
  const TensorIndex index = node().node().inputs[at];
  const source::Tensor& seen = node().input(at);
  // The two indices differ if Float16Weights replaced this input with the float16 constant behind it.
  if (node().input_index(at) != index) return widened(*stored_bytes(seen));
  if (seen.is_stored()) return stored_bytes(seen);
  if (!is_written_inside(index)) return nullptr;

  // Any other tensor of this partition already has an operand, so a node that unpacks sparse weights wrote
  // it.
  const NodeContext writer(subgraph_, *subgraph_.uses[index].writer);
  return writer.is_builtin("DENSIFY") ? dense_bytes(index) : widened(*dense_bytes(writer.input_index(0)));
}

SharedConstant ModelWriter::dense_bytes(TensorIndex tensor) {
  const std::optional<NodeIndex> index =
      tensor == source::kOmitted ? std::nullopt : subgraph_.uses[tensor].writer;
  const NodeContext writer(subgraph_, index.value_or(node().index()));
  const source::Tensor& sparse = writer.input(0);
  if (!writer.is_builtin("DENSIFY") || !sparse.is_stored()) {
    source::unsupported(
        "it reads a DEQUANTIZE of float16 values that are not weights, which becomes no NNAPI operation");
  }
  if (!sparse.sparsity) return stored_bytes(sparse);
  return source::densify(*sparse.sparsity, sparse.shape, bits_of(sparse.type) / 8,
                         stored_bytes(sparse)->bytes(), budget_);
}

OperandIndex ModelWriter::input_or_omitted(std::size_t at, OperandCode code) {
  return node().has_input(at) && node().input(at).elements() != 0 ? input(at) : omitted(code);
}

OperandIndex ModelWriter::weights(std::size_t at) {
  if (!node().is_hybrid(at)) return input(at);
  const TensorIndex index = node().input_index(at);
  if (const auto known = dequantized_.find(index); known != dequantized_.end()) return known->second;
  const OperandIndex stored = input(at, Int8Form::kSymmetric);
  const OperandIndex real = temporary({OperandCode::kTensorFloat32, type_of(stored).dimensions});
  emit(OperationCode::kDequantize, {stored}, {real});
  return dequantized_[index] = real;
}

OperandIndex ModelWriter::scalar_input(std::size_t at) {
  const source::Tensor& tensor = node().input(at);
  const bool is_real = is_float(tensor.type);
  const bool adds_128 = tensor.type == ElementType::kInt8 && int8_form_ == Int8Form::kUnsigned;
  if (tensor.elements() != 1)
    source::unsupported("input {} has {} elements, and must have one", at, tensor.elements());
  if (const auto numbers = known_numbers(tensor)) {
    const double value = numbers->front() + (adds_128 ? 128 : 0);
    return is_real ? operand_for(static_cast<float>(value)) : operand_for(narrowed(value));
  }
  // NNAPI refuses a tensor where it wants a scalar, which is the outcome if the partition computes the value.
  if (!node().has_input(at) || is_written_inside(node().input_index(at))) return input(at);
  const OperandIndex operand =
      add_operand({is_real ? OperandCode::kFloat32 : OperandCode::kInt32}, tensor.name);
  inputs_.push_back({{node().input_index(at), tensor.type, adds_128, !is_real}, operand});
  return operand;
}

source::Integers ModelWriter::integers(std::size_t at) const {
  const std::optional<std::vector<double>> numbers = known_numbers(node().input(at));
  if (!numbers || numbers->empty()) source::unsupported("input {} must be a constant that is not empty", at);
  source::Integers values(numbers->size());
  std::ranges::transform(*numbers, values.begin(), narrowed);
  return values;
}

OperandIndex ModelWriter::output(std::size_t at) {
  const TensorIndex index = node().output_index(at);
  if (index == source::kOmitted) source::unsupported("it has no output {}", at);
  if (const auto known = operand_of_.find(index); known != operand_of_.end()) return known->second;
  const source::Tensor& tensor = node().tensor(index);
  const OperandIndex operand = add_operand(operand_type(tensor, int8_form_), tensor.name);
  if (is_needed_outside(index)) outputs_.push_back(boundary(index, operand));
  return operand_of_[index] = operand;
}

OperandIndex ModelWriter::next_state(std::size_t input) {
  const OperandIndex operand = temporary(type_of(this->input(input)));
  if (node().input(input).origin == source::Origin::kVariable) {
    outputs_.push_back(boundary(node().input_index(input), operand));
    outputs_.back().port.state = node().input_index(input);
  }
  return operand;
}

void ModelWriter::feed_back(std::size_t output, std::size_t input) {
  if (node().input(input).origin != source::Origin::kVariable) return;
  const OperandIndex operand = this->output(output);
  const auto listed = std::ranges::find(outputs_, operand, &Boundary::operand);
  if (listed == outputs_.end()) outputs_.push_back(boundary(node().output_index(output), operand));
  std::ranges::find(outputs_, operand, &Boundary::operand)->port.state = node().input_index(input);
}

OperandIndex ModelWriter::temporary(OperandType type) { return add_operand(std::move(type)); }

OperandIndex ModelWriter::constant(OperandType type, SharedConstant value) {
  const OperandIndex operand = add_operand(std::move(type));
  require_accepted(builder_.set_value(operand, std::move(value)));
  return operand;
}

OperandIndex ModelWriter::omitted(OperandCode code) {
  return constant({code, {0}, is_quantized(code) ? 1.0F : 0.0F}, nullptr);
}

void ModelWriter::emit(OperationCode code, const Arguments& inputs, Operands outputs) {
  Operands operands;
  for (const Argument& argument : inputs) operands.push_back(operand_for(argument));
  std::string name = fmt::format("{}:#{}", node().node().operator_name, node().node().number);
  require_accepted(builder_.add_operation(code, std::move(operands), std::move(outputs), std::move(name)));
  node_of_operation_.push_back(node().index());
}

NnapiModel ModelWriter::finish() {
  NnapiModel result{.node_of_operation = node_of_operation_};
  if (node_of_operation_.empty()) return result;
  const auto list = [](std::vector<Boundary>& boundaries, std::vector<NnapiPort>& ports) {
    std::ranges::stable_sort(boundaries, {}, [](const Boundary& boundary) { return boundary.port.tensor; });
    Operands operands;
    for (const Boundary& boundary : boundaries) {
      ports.push_back(boundary.port);
      operands.push_back(boundary.operand);
    }
    return operands;
  };
  require_accepted(
      builder_.identify_inputs_and_outputs(list(inputs_, result.inputs), list(outputs_, result.outputs)));
  require_accepted(builder_.finish().status());
  result.model = builder_.model();
  return result;
}

OperandIndex ModelWriter::add_operand(OperandType type, std::string name) {
  require_accepted(builder_.add_operand(type, std::move(name)).status());
  return types_.add(std::move(type));
}

OperandIndex ModelWriter::operand_for(const Argument& argument) {
  using enum OperandCode;
  if (const auto* operand = std::get_if<OperandIndex>(&argument)) return *operand;
  if (const auto* value = std::get_if<std::int32_t>(&argument))
    return constant({kInt32}, Constant::of<std::int32_t>({*value}));
  if (const auto* value = std::get_if<float>(&argument))
    return constant({kFloat32}, Constant::of<float>({*value}));
  if (const auto* value = std::get_if<bool>(&argument))
    return constant({kBool}, Constant::of<std::uint8_t>({*value}));
  const auto& list = std::get<source::Integers>(argument);
  return constant({kTensorInt32, {static_cast<std::uint32_t>(list.size())}}, Constant::of(list));
}

ModelWriter::Boundary ModelWriter::boundary(TensorIndex tensor, OperandIndex operand) const {
  const ElementType type = node().tensor(tensor).type;
  return {
      {tensor, type, type == ElementType::kInt8 && type_of(operand).code == OperandCode::kTensorQuant8Asymm},
      operand};
}

bool ModelWriter::is_written_inside(TensorIndex tensor) const {
  const std::optional<NodeIndex> writer = subgraph_.uses[tensor].writer;
  return writer && partition_.contains(*writer);
}

bool ModelWriter::is_needed_outside(TensorIndex tensor) const {
  return subgraph_.uses[tensor].is_output ||
         std::ranges::any_of(subgraph_.uses[tensor].readers,
                             [&](NodeIndex reader) { return !partition_.contains(reader); });
}

}  // namespace nnemu::frameworks
