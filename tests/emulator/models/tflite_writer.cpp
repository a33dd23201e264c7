#include "tests/emulator/models/tflite_writer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emulator/models/lowering/lower.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

std::vector<std::uint8_t> stored_bytes(fb::Element element, const Numbers& numbers) {
  const auto bytes_of = [](const auto& values) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
    return std::vector(first, first + values.size() * sizeof(values[0]));
  };
  using enum fb::Element;
  if (element == INT64) return bytes_of(std::vector<std::int64_t>(numbers.begin(), numbers.end()));
  const OperandCode code = element == FLOAT32   ? OperandCode::kTensorFloat32
                           : element == FLOAT16 ? OperandCode::kTensorFloat16
                           : element == INT32   ? OperandCode::kTensorInt32
                           : element == INT16   ? OperandCode::kTensorQuant16Symm
                           : element == INT8    ? OperandCode::kTensorQuant8AsymmSigned
                                                : OperandCode::kTensorQuant8Asymm;
  return bytes_of(cpu::Tensor::from_numbers({code}, numbers).bytes);
}

Array as_array(const cpu::Tensor& tensor, const LoadedModel::Port& port) {
  const Dimensions& shape = port.unmerged_shape.empty() ? tensor.type.dimensions : port.unmerged_shape;
  return {port.is_scalar && shape == Dimensions{1} ? Dimensions{} : shape, tensor.numbers()};
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Array& array) {
  return out << to_string(array.shape) << " " << testing::PrintToString(array.numbers);
}

testing::Matcher<const Array&> is_array(const Dimensions& shape, const Numbers& numbers, double tolerance) {
  return testing::AllOf(
      testing::Field(&Array::shape, shape),
      testing::Field(&Array::numbers,
                     testing::Pointwise(testing::NanSensitiveDoubleNear(tolerance), numbers)));
}

Numbers counting(int count, double first) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

int TfliteWriter::tensor(const Spec& spec, std::uint32_t buffer) {
  const std::vector<std::int64_t> zero_points(spec.scales.size(), spec.zero_point);
  const auto quantization = fb::CreateQuantizationDirect(
      builder_, &spec.scales, &zero_points,
      spec.blocks.IsNull() ? fb::QuantizationScheme::NONE : fb::QuantizationScheme::BlockwiseQuantization,
      spec.blocks.Union(), spec.scale_dimension);
  auto& tensors = subgraphs_[current_].tensors;
  tensors.push_back(fb::CreateTensorDirect(builder_, &spec.shape, spec.element, buffer, spec.name.c_str(),
                                           quantization, spec.is_variable, spec.sparsity, &spec.signature));
  return static_cast<int>(tensors.size()) - 1;
}

int TfliteWriter::input(const Spec& spec, Numbers numbers) {
  if (current_ == 0) input_numbers_.push_back(std::move(numbers));
  return subgraphs_[current_].inputs.emplace_back(tensor(spec));
}

int TfliteWriter::constant(const Spec& spec, const Numbers& numbers) {
  return raw_constant(spec, stored_bytes(spec.element, numbers));
}

int TfliteWriter::raw_constant(const Spec& spec, const std::vector<std::uint8_t>& bytes) {
  buffers_.push_back(fb::CreateBufferDirect(builder_, &bytes));
  return tensor(spec, buffers_.size() - 1);
}

int TfliteWriter::outside_constant(const Spec& spec, std::uint64_t offset, std::uint64_t size) {
  buffers_.push_back(fb::CreateBuffer(builder_, 0, offset, size));
  return tensor(spec, buffers_.size() - 1);
}

int TfliteWriter::state(Spec spec) {
  spec.is_variable = true;
  return tensor(spec);
}

void TfliteWriter::add(const Operator& op) {
  const auto small_code = static_cast<std::int8_t>(std::min(static_cast<int>(op.code), 127));
  // Like old files, leave the wide code out where the byte suffices.
  codes_.push_back(fb::CreateOperatorCodeDirect(builder_, small_code, op.custom_name.c_str(), op.version,
                                                small_code == 127 ? op.code : fb::Code::ADD));
  subgraphs_[current_].operators.push_back(fb::CreateOperatorDirect(
      builder_, codes_.size() - 1, &op.inputs, &op.outputs, op.options.tag,
      op.options.tag == fb::Options::NONE ? 0 : op.options.table, &op.custom_options, &op.intermediates, 0, 0,
      op.options.more_tag, op.options.more_tag == fb::MoreOptions::NONE ? 0 : op.options.table));
}

int TfliteWriter::add(fb::Code code, const Indexes& inputs, const Spec& result, const Options& options) {
  return add_many(code, inputs, {result}, options).front();
}

Indexes TfliteWriter::add_many(fb::Code code, const Indexes& inputs, const std::vector<Spec>& results,
                               const Options& options) {
  Indexes outputs;
  for (const Spec& result : results) outputs.push_back(tensor(result));
  add({code, inputs, outputs, options});
  return outputs;
}

int TfliteWriter::begin_subgraph() {
  current_ = subgraphs_.size();
  subgraphs_.emplace_back();
  return static_cast<int>(current_);
}

void TfliteWriter::end_subgraph(const Indexes& outputs) {
  subgraphs_[std::exchange(current_, 0)].outputs = outputs;
}

void TfliteWriter::alias_input(const std::string& name, int tensor) {
  aliases_.push_back(fb::CreateTensorAliasDirect(builder_, name.c_str(), tensor));
}

void TfliteWriter::add_signature(const std::string& key, int subgraph) {
  signatures_.push_back(fb::CreateSignatureDirect(builder_, nullptr, nullptr, key.c_str(), subgraph));
}

std::string TfliteWriter::bytes(const Indexes& outputs) {
  end_subgraph(outputs);
  std::vector<flatbuffers::Offset<fb::Subgraph>> subgraphs;
  subgraphs.reserve(subgraphs_.size());
  for (const Subgraph& graph : subgraphs_) {
    subgraphs.push_back(
        fb::CreateSubgraphDirect(builder_, &graph.tensors, &graph.inputs, &graph.outputs, &graph.operators));
  }
  if (signatures_.empty()) signatures_.push_back(fb::CreateSignatureDirect(builder_, &aliases_));
  fb::FinishModelBuffer(builder_,
                        fb::CreateModelDirect(builder_, 3, &codes_, &subgraphs, &buffers_, &signatures_));
  return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
}

LoadedModel TfliteWriter::load(const Indexes& outputs, const ModelOptions& options) {
  return loaded_ = import_bytes(bytes(outputs), options);
}

source::SharedGraph TfliteWriter::read(const Indexes& outputs, const ModelOptions& options) {
  const ScratchFolder folder;
  return read_tflite(folder.write("model.tflite", bytes(outputs)), options);
}

std::vector<Array> TfliteWriter::run_all(const Indexes& outputs, int runs, const ModelOptions& options) {
  std::vector<Array> arrays = run_loaded(load(outputs, options), runs);
  const std::vector<Array> internal =
      run_loaded(source::lower_graph(loaded_.graph, source::Target::kInternal), runs);
  for (std::size_t at = 0; at < arrays.size(); ++at) {
    double largest = 1;
    for (const double number : arrays[at].numbers) largest = std::max(largest, std::abs(number));
    const source::Tensor& output = loaded_.graph->main().tensors[loaded_.graph->main().outputs[at]];
    const double step = output.quantization.scales.empty() ? 0 : 1;
    EXPECT_THAT(internal[at],
                is_array(arrays[at].shape, arrays[at].numbers, is_float(output.type) ? 1e-5 * largest : step))
        << "output " << at << ", with the internal operations";
  }
  return arrays;
}

std::vector<Array> TfliteWriter::run_loaded(const LoadedModel& loaded, int runs) const {
  const SharedModel& model = loaded.model;
  EXPECT_THAT(loaded.custom_operators, testing::IsEmpty());
  std::vector<cpu::Tensor> inputs;
  for (const Numbers& numbers : input_numbers_) {
    inputs.push_back(cpu::Tensor::from_numbers(model->operands[model->inputs[inputs.size()]].type, numbers));
  }
  inputs.insert(inputs.end(), loaded.states.begin(), loaded.states.end());
  std::vector<cpu::Tensor> results;
  for (int run = 0; run < runs; ++run) {
    results = *cpu::evaluate(model, inputs);
    std::copy(results.begin() + loaded.outputs.size(), results.end(), inputs.begin() + input_numbers_.size());
  }
  std::vector<Array> arrays;
  for (const LoadedModel::Port& port : loaded.outputs)
    arrays.push_back(as_array(results[arrays.size()], port));
  return arrays;
}

std::string TfliteWriter::refusal(const Indexes& outputs, const ModelOptions& options) {
  try {
    load(outputs, options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "the model was accepted";
}

std::vector<std::string_view> TfliteWriter::operations() const {
  std::vector<std::string_view> names(loaded_.model->operations.size());
  for (const Operation& operation : loaded_.model->operations)
    names[operation.number] = name_of(operation.code);
  return names;
}

LoadedModel import_bytes(const std::string& bytes, const ModelOptions& options) {
  const ScratchFolder folder;
  return import_tflite(folder.write("model.tflite", bytes), options);
}

}  // namespace nnemu::test
