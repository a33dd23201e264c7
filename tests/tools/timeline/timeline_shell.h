#pragma once

#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace nnemu::test {

using Json = nlohmann::json;

class TimelineShell : public Shell {
 protected:
  // Writes s.yaml. Its model takes two steps: an ADD of 1 ms on npu, after 100 us of dispatch, and then a MUL
  // of 2 ms on the CPU.
  void write_scenario(const std::string& rest, const std::string& device = "npu") {
    folder.write("s.yaml", "devices: [{name: '" + device + R"(', supports: {operations: [ADD]},
           latency: {prepare: 10ms, dispatch: 100us, operations: {ADD: 1ms}}}]
cpu: {latency: {operations: {ADD: 5ms, MUL: 2ms}}}
models:
  m:
    inputs: {x: {type: float32, shape: [4]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: y}, {op: MUL, inputs: [y, y, 0], outputs: z}]
    outputs: z
)" + rest);
  }

  std::string text_of(const std::string& file) const { return read_text(folder.path() / file); }
};

// The items that have this value under this key.
inline std::vector<Json> having(const std::vector<Json>& items, const std::string& key, const Json& value) {
  std::vector<Json> found;
  for (const Json& item : items) {
    if (item.contains(key) && item[key] == value) found.push_back(item);
  }
  return found;
}

}  // namespace nnemu::test
