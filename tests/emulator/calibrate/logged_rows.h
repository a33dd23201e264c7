#pragma once

#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

#include "emulator/analysis/calibrate/table/measurements.h"
#include "runtime/core/format.h"
#include "tests/support/files.h"

namespace nnemu::calibrate {

// The nodes are 0 CONV_2D, 1 ADD, 2 DEPTHWISE_CONV_2D, 3 TANH, 4 CONV_2D and 5 LOGISTIC.
inline constexpr std::string_view kSixNodes = R"(
models:
  net:
    inputs: {x: {type: float32, shape: [1, 8, 8, 4]}}
    constants:
      w: {type: float32, shape: [4, 1, 1, 4], values: 1}
      dw: {type: float32, shape: [1, 3, 3, 4], values: 1}
      bias: {type: float32, shape: [4], values: 0}
    operations:
      - {op: CONV_2D, inputs: [x, w, bias, 1, 1, 1, 0], outputs: [a]}
      - {op: ADD, inputs: [a, a, 0], outputs: [b]}
      - {op: DEPTHWISE_CONV_2D, inputs: [b, dw, bias, 1, 1, 1, 1, 0], outputs: [c]}
      - {op: TANH, inputs: [c], outputs: [d]}
      - {op: CONV_2D, inputs: [d, w, bias, 1, 1, 1, 0], outputs: [e]}
      - {op: LOGISTIC, inputs: [e], outputs: [y]}
    outputs: [y]
)";

// Reads a table that may name the model net.yaml and the logs 0.log, 1.log and so on.
inline std::vector<Measurement> rows_with_logs(std::string_view csv, const std::vector<std::string>& logs) {
  const test::ScratchFolder folder;
  folder.write("net.yaml", kSixNodes);
  for (std::size_t at = 0; at < logs.size(); ++at) folder.write(fmt::format("{}.log", at), logs[at]);
  return read_measurements(folder.write("t.csv", csv));
}

// Returns the error's message, or empty text if the table is accepted.
inline std::string refusal_of(std::string_view csv, const std::vector<std::string>& logs) {
  try {
    rows_with_logs(csv, logs);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

inline std::vector<std::size_t> numbers_of(const std::vector<source::NodeIndex>& nodes) {
  std::vector<std::size_t> numbers;
  numbers.reserve(nodes.size());
  for (const source::NodeIndex node : nodes) numbers.push_back(position(node));
  return numbers;
}

// Returns text such as "0+1: 250, 2 on device: 40", with the times in microseconds.
inline std::string kernels_of(const Measurement& row) {
  std::vector<std::string> kernels;
  kernels.reserve(row.kernels.size());
  for (const KernelTime& kernel : row.kernels) {
    kernels.push_back(fmt::format("{}{}: {:g}", fmt::join(numbers_of(kernel.nodes), "+"),
                                  kernel.delegated ? " on device" : "", kernel.time / 1e3));
  }
  return fmt::format("{}", fmt::join(kernels, ", "));
}

}  // namespace nnemu::calibrate
