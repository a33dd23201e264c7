#pragma once

#include <android/NeuralNetworks.h>

#include <memory>
#include <span>

// Runs a model of one input and one output on an accelerator, and on the CPU if that fails. It does not
// depend on nnemu.
class Runner {
 public:
  static constexpr int kAttempts = 3;

  // The model must outlive the runner.
  explicit Runner(ANeuralNetworksModel* model) : model_(model) {}

  // Returns an NNAPI result code.
  int run(std::span<const float> input, std::span<float> output);

 private:
  struct FreeCompilation {
    void operator()(ANeuralNetworksCompilation* compilation) const {
      ANeuralNetworksCompilation_free(compilation);
    }
  };
  using Compilation = std::unique_ptr<ANeuralNetworksCompilation, FreeCompilation>;

  int compile(std::int32_t device_type, Compilation& compilation) const;
  int run_on(std::int32_t device_type, Compilation& compilation, std::span<const float> input,
             std::span<float> output) const;

  ANeuralNetworksModel* model_;
  Compilation on_accelerator_;
  Compilation on_cpu_;
};
