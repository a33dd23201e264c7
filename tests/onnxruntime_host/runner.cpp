#include "tests/onnxruntime_host/runner.h"

#include <algorithm>
#include <cstddef>

namespace nnemu::test {
namespace {

// A session can use a provider only once, so the library is registered under a name for each.
Ort::ConstEpDevice registered_device(Ort::Env& environment, const std::string& library, std::size_t number) {
  const std::string name = "Nnemu" + std::to_string(number) + "ExecutionProvider";
  for (;;) {
    for (const Ort::ConstEpDevice& device : environment.GetEpDevices()) {
      if (device.EpName() == name) return device;
    }
    environment.RegisterExecutionProviderLibrary(name.c_str(), library);
  }
}

std::vector<const char*> pointers_to(const std::vector<std::string>& names) {
  std::vector<const char*> pointers(names.size());
  std::ranges::transform(names, pointers.begin(), [](const std::string& name) { return name.c_str(); });
  return pointers;
}

}  // namespace

OnnxRuntimeRunner::OnnxRuntimeRunner(const std::string& model, const std::string& library,
                                     const std::vector<ProviderOptions>& providers) {
  static Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "test");
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_BASIC);
  for (std::size_t at = 0; at < providers.size(); ++at)
    options.AppendExecutionProvider_V2(environment, {registered_device(environment, library, at)},
                                       providers[at]);
  session_ = Ort::Session(environment, model.c_str(), options);
}

std::vector<OnnxRuntimeRunner::Output> OnnxRuntimeRunner::run(std::int64_t open_size) {
  const std::vector<std::string> input_names = session_.GetInputNames();
  const std::vector<std::string> output_names = session_.GetOutputNames();
  Ort::AllocatorWithDefaultOptions allocator;
  std::vector<Ort::Value> inputs;
  for (std::size_t at = 0; at < input_names.size(); ++at) {
    std::vector<std::int64_t> shape = session_.GetInputTypeInfo(at).GetTensorTypeAndShapeInfo().GetShape();
    std::ranges::replace(shape, -1, open_size);
    Ort::Value& input =
        inputs.emplace_back(Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size()));
    std::generate_n(input.GetTensorMutableData<float>(), input.GetTensorTypeAndShapeInfo().GetElementCount(),
                    [next = 0]() mutable { return static_cast<float>(next++ * 3 % 7 - 2) / 2; });
  }
  std::vector<Output> outputs;
  for (const Ort::Value& value :
       session_.Run({}, pointers_to(input_names).data(), inputs.data(), inputs.size(),
                    pointers_to(output_names).data(), output_names.size())) {
    const Ort::TensorTypeAndShapeInfo type = value.GetTensorTypeAndShapeInfo();
    const auto* values = value.GetTensorData<float>();
    outputs.push_back({type.GetShape(), {values, values + type.GetElementCount()}});
  }
  return outputs;
}

}  // namespace nnemu::test
