#pragma once

#include <onnxruntime_cxx_api.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

// Runs a model in the real ONNX Runtime, with or without nnemu's provider.
namespace nnemu::test {

using ProviderOptions = std::unordered_map<std::string, std::string>;

class OnnxRuntimeRunner {
 public:
  struct Output {
    std::vector<std::int64_t> shape;
    std::vector<float> values;
  };

  // The session gets one provider from `library` for each entry of `providers`. Throws Ort::Exception.
  OnnxRuntimeRunner(const std::string& model, const std::string& library,
                    const std::vector<ProviderOptions>& providers);

  // Gives each open dimension this size, and returns the outputs. Inputs and outputs must be float32. Throws
  // Ort::Exception.
  std::vector<Output> run(std::int64_t open_size = 1);

 private:
  Ort::Session session_{nullptr};
};

}  // namespace nnemu::test
