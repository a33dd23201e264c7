#include "tests/cpu_ref/internal/runner.h"

#include "cpu_ref/simd/target.h"

namespace nnemu::test {

Tensor i64(Dimensions shape, const Numbers& numbers) {
  return tensor_of({OperandCode::kTensorInt64, std::move(shape)}, numbers);
}
Tensor list(const Numbers& numbers) { return i64({static_cast<std::uint32_t>(numbers.size())}, numbers); }
Tensor random_floats(Dimensions shape, std::uint32_t seed) {
  return random_tensor({OperandCode::kTensorFloat32, std::move(shape)}, seed);
}

Result<std::vector<Tensor>> run(OperationCode code, const std::vector<Given>& inputs,
                                const std::vector<OperandType>& outputs, bool with_constants,
                                const cpu::Numerics& numerics) {
  Graph graph;
  std::vector<Tensor> fed;
  std::vector<Graph::Input> arguments;
  for (const Given& input : inputs) {
    const auto* tensor = std::get_if<Tensor>(&input.value);
    if (tensor == nullptr) {
      arguments.push_back(std::get<Graph::Input>(input.value));
    } else if (with_constants && !fed.empty() && !tensor->bytes.empty()) {
      arguments.emplace_back(graph.constant(tensor->type, tensor->bytes));
    } else {
      arguments.emplace_back(graph.input(tensor->type));
      fed.push_back(*tensor);
    }
  }
  std::vector<Graph::Output> results;
  results.reserve(outputs.size());
  for (const OperandType& type : outputs) results.push_back({type.with_dimensions({})});
  NNEMU_TRY_VALUE(model, graph.finish(graph.add_many(code, arguments, results)));
  return cpu::evaluate(model, fed, numerics);
}

::testing::AssertionResult gives(OperationCode code, const std::vector<Given>& inputs,
                                 const std::vector<Tensor>& expected, std::optional<double> tolerance) {
  std::vector<OperandType> types;
  types.reserve(expected.size());
  for (const Tensor& tensor : expected) types.push_back(tensor.type);
  for (const cpu::simd::Target target : cpu::simd::supported_targets()) {
    const cpu::simd::ScopedTarget scope(target);
    for (const bool with_constants : {false, true}) {
      const Result<std::vector<Tensor>> results = run(code, inputs, types, with_constants);
      if (!results.ok()) return ::testing::AssertionFailure() << results.status().message();
      for (std::size_t i = 0; i < expected.size(); ++i) {
        if (auto match = matches((*results)[i], expected[i], tolerance); !match)
          return match << " (output " << i << ")";
      }
    }
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult fails(OperationCode code, const std::vector<Given>& inputs,
                                 const std::vector<OperandType>& outputs) {
  const Status status = run(code, inputs, outputs).status();
  if (status.code() == ResultCode::kOpFailed) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << name_of(status.code()) << " " << status.message();
}

void for_each_position(const Dimensions& shape, const std::function<void(const Position&)>& visit) {
  const std::size_t count = OperandType{.dimensions = shape}.elements();
  Position position(shape.size());
  for (std::size_t i = 0; i < count; ++i) {
    visit(position);
    for (std::size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];) position[axis] = 0;
  }
}

Tensor generate(const OperandType& type, const std::function<double(const Position&)>& formula) {
  Numbers numbers;
  for_each_position(type.dimensions, [&](const Position& position) { numbers.push_back(formula(position)); });
  return tensor_of(type, numbers);
}

double Reader::operator()(const Position& position) const {
  std::size_t index = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis)
    index = index * shape_[axis] + (shape_[axis] == 1 ? 0 : position[position.size() - shape_.size() + axis]);
  return numbers_.at(index);
}

}  // namespace nnemu::test
