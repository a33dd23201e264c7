#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Parses the JSON that ONNX Runtime writes under `enable_profiling`, without knowing the model.
namespace nnemu::calibrate {

// A node of the graph as ONNX Runtime optimised it.
struct ProfiledKernel {
  std::string name;
  std::string operator_name;
  std::string provider;
  std::optional<std::size_t> node_index;
  // The shapes of its first output and its second input, which holds a convolution's weights. Old versions
  // give no shapes.
  std::optional<std::vector<double>> output_shape;
  std::optional<std::vector<double>> weight_shape;
  double time = 0;  // The median nanoseconds in a warm run, without the profiler's own time.

  bool is_delegated() const;
};

struct OnnxRuntimeProfile {
  // In execution order. The kernels inside an If or a Loop are left out, because its own time includes them.
  std::vector<ProfiledKernel> kernels;
  std::size_t partitions = 0;  // The number of unbroken sequences of delegated kernels.
  std::size_t runs = 0;
  double latency = 0;  // An estimate of a warm run without the profiler.
  std::optional<double> start_up;
  std::optional<double> spread;
};

// Throws InputError.
OnnxRuntimeProfile parse_onnxruntime_profile(std::string_view text, const std::string& file);

}  // namespace nnemu::calibrate
