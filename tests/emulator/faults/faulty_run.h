#pragma once

#include "tests/support/driver_bench.h"

namespace nnemu::test {

// An ADD takes 1 ms on the npu and 5 ms on the CPU. Each fault is written without its device.
inline std::string faulty_npu(const Words& faults, const std::string& keys = "slots: 1") {
  std::string text =
      "cpu: {latency: {operations: {ADD: 5ms}}}\n"
      "devices: [{name: npu, latency: {operations: {ADD: 1ms}}, " +
      keys + "}]\nfaults:\n";
  for (const std::string& fault : faults) text += "  - {device: npu, " + fault + "}\n";
  return text;
}

inline EventLog run_faulty(const Words& faults, const std::string& stream,
                           const std::string& keys = "slots: 1") {
  return run_logged(faulty_npu(faults, keys) + "workload: [{name: app, model: add, " + stream + "}]");
}

inline const Words kModes{"sync", "async", "burst", "fenced"};

}  // namespace nnemu::test
