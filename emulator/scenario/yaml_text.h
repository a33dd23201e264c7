#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/distribution.h"
#include "emulator/scenario/operation_pattern.h"

// Formats values in scenario syntax, on one line. Each result loads back to exactly the same value.
namespace nnemu {

std::string yaml_string(std::string_view text);  // Adds quotes only if YAML needs them.
std::string to_yaml(Duration duration);          // Returns text such as "1500us".
std::string to_yaml(const Distribution& distribution);
std::string to_yaml(const OperationPattern& pattern);

// Builds "{key: value, ...}" from values that are already formatted as YAML.
class FlowMapping {
 public:
  void add(std::string_view entry);
  void add(std::string_view key, std::string_view value);
  // Adds nothing if `values` is empty, a plain value if it has one element, and a list otherwise.
  template <class T, class Write>
  void add_each(std::string_view key, const std::vector<T>& values, Write write) {
    std::string list;
    for (const T& value : values) list.append(list.empty() ? "" : ", ").append(write(value));
    if (!values.empty()) add(key, values.size() == 1 ? list : "[" + list + "]");
  }

  std::string text() const { return "{" + entries_ + "}"; }

 private:
  std::string entries_;
};

}  // namespace nnemu
