#include "tests/support/sample.h"

#include "cpu_ref/simd/target.h"

namespace nnemu::test {
namespace {

Result<SharedModel> model_of(OperationCode code, const std::vector<Argument>& arguments,
                             const std::vector<OperandType>& output_types) {
  Graph graph;
  std::vector<Graph::Input> inputs;
  for (const Argument& argument : arguments) {
    if (!argument.tensor) {
      inputs.push_back(argument.plain);
    } else if (argument.is_constant) {
      inputs.emplace_back(graph.constant(argument.tensor->type, argument.tensor->bytes));
    } else {
      inputs.emplace_back(graph.input(argument.tensor->type));
    }
  }
  std::vector<Graph::Output> outputs;
  outputs.reserve(output_types.size());
  for (const OperandType& type : output_types) outputs.push_back({type});
  return graph.finish(graph.add_many(code, inputs, outputs));
}

std::vector<cpu::Tensor> run_time_values(const std::vector<Argument>& arguments) {
  std::vector<cpu::Tensor> values;
  for (const Argument& argument : arguments) {
    if (argument.tensor && !argument.is_constant) values.push_back(*argument.tensor);
  }
  return values;
}

// Returns the model with its constants turned into inputs, which are appended to `inputs`, and its output
// shapes unknown.
SharedModel with_run_time_operands(Model model, std::vector<cpu::Tensor>& inputs) {
  for (const OperandIndex index : model.operands.indices()) {
    Operand& operand = model.operands[index];
    if (operand.lifetime == Lifetime::kOutput) operand.type.dimensions.clear();
    if (operand.lifetime != Lifetime::kConstant) continue;
    const auto bytes = operand.value->bytes();
    inputs.push_back({operand.type, {bytes.begin(), bytes.end()}});
    operand = {.type = operand.type, .lifetime = Lifetime::kInput};
    model.inputs.push_back(index);
  }
  return std::make_shared<const Model>(std::move(model));
}

::testing::AssertionResult gives_outputs(const Result<std::vector<cpu::Tensor>>& outputs,
                                         const Sample& sample) {
  if (!outputs.ok()) return ::testing::AssertionFailure() << outputs.status().message();
  for (std::size_t i = 0; i < sample.outputs.size(); ++i) {
    if (auto result = matches(outputs->at(i), sample.outputs[i], sample.tolerance); !result)
      return result << ", in output " << i;
  }
  return ::testing::AssertionSuccess();
}

// Changes the type of every tensor from `from` to `to`, and adds `offset` to its numbers and zero point.
Sample recoded(Sample sample, OperandCode from, OperandCode to, std::int32_t offset) {
  bool changed = false;
  const auto recode = [&](cpu::Tensor& tensor) {
    if (tensor.type.code != from) return;
    Numbers numbers = tensor.numbers();
    for (double& number : numbers) number += offset;
    tensor =
        tensor_of({to, tensor.type.dimensions, tensor.type.scale, tensor.type.zero_point + offset}, numbers);
    changed = true;
  };
  for (Argument& argument : sample.inputs) {
    if (argument.tensor) recode(*argument.tensor);
  }
  for (cpu::Tensor& output : sample.outputs) recode(output);
  if (changed) sample.name += "_as_" + std::string(element_name(to));
  return sample;
}

}  // namespace

Argument constant(cpu::Tensor value) {
  Argument argument(std::move(value));
  argument.is_constant = true;
  return argument;
}

Argument ints(const Numbers& values) {
  return constant(i32({static_cast<std::uint32_t>(values.size())}, values));
}

Result<SharedModel> Sample::model() const {
  std::vector<OperandType> types;
  types.reserve(outputs.size());
  for (const cpu::Tensor& output : outputs) types.push_back(output.type);
  return model_of(code, inputs, types);
}

std::vector<cpu::Tensor> Sample::model_inputs() const { return run_time_values(inputs); }

Sample as_float16(Sample sample) {
  if (sample.tolerance) sample.tolerance = std::max(*sample.tolerance, 2e-3);
  return recoded(std::move(sample), OperandCode::kTensorFloat32, OperandCode::kTensorFloat16, 0);
}

Sample as_signed(Sample sample) {
  return recoded(std::move(sample), OperandCode::kTensorQuant8Asymm, OperandCode::kTensorQuant8AsymmSigned,
                 -128);
}

void add_with_twins(Samples& all, const Samples& samples) {
  for (const Sample& sample : samples) {
    all.push_back(sample);
    for (const Sample& twin : {as_float16(sample), as_signed(sample)}) {
      if (twin.name != sample.name) all.push_back(twin);
    }
  }
}

Result<std::vector<cpu::Tensor>> run(OperationCode code, const std::vector<Argument>& inputs,
                                     const std::vector<OperandType>& outputs, const cpu::Numerics& numerics) {
  NNEMU_TRY_VALUE(model, model_of(code, inputs, outputs));
  return cpu::evaluate(model, run_time_values(inputs), numerics);
}

::testing::AssertionResult computes(const Sample& sample) {
  const Result<SharedModel> model = sample.model();
  if (!model.ok()) return ::testing::AssertionFailure() << "it does not build: " << model.status().message();
  const std::vector<cpu::Tensor> inputs = sample.model_inputs();
  std::vector<cpu::Tensor> loose_inputs = inputs;
  const SharedModel loose = with_run_time_operands(**model, loose_inputs);
  for (const cpu::simd::Target target : cpu::simd::supported_targets()) {
    const cpu::simd::ScopedTarget use(target);
    if (auto result = gives_outputs(cpu::evaluate(*model, inputs), sample); !result)
      return result << ", on target " << static_cast<int>(target);
    if (auto result = gives_outputs(cpu::evaluate(loose, loose_inputs), sample); !result)
      return result << ", with constants given at run time, on target " << static_cast<int>(target);
  }
  return ::testing::AssertionSuccess();
}

void expect_all_compute(void (*add_samples)(Samples&)) {
  Samples samples;
  add_samples(samples);
  EXPECT_FALSE(samples.empty());
  for (const Sample& sample : samples) EXPECT_TRUE(computes(sample)) << sample.name;
}

::testing::AssertionResult fails(OperationCode code, const std::vector<Argument>& inputs,
                                 const std::vector<OperandType>& outputs, std::string_view words) {
  const Status status = run(code, inputs, outputs).status();
  if (status.ok()) return ::testing::AssertionFailure() << "it succeeds";
  if (status.message().find(words) == std::string_view::npos)
    return ::testing::AssertionFailure() << "it fails with: " << status.message();
  return ::testing::AssertionSuccess();
}

}  // namespace nnemu::test
