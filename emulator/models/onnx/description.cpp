#include "emulator/models/onnx/description.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "emulator/base/text.h"
#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/errors.h"

namespace nnemu::source::onnx {

ElementType element_type_of(std::int64_t code) {
  using enum ElementType;
  // The codes in between belong to complex128 and to four kinds of 8-bit float.
  static constexpr ElementType kByCode[] = {kUndeclared, kFloat32, kUint8,     kInt8,  kUint16,   kInt16,
                                            kInt32,      kInt64,   kString,    kBool,  kFloat16,  kFloat64,
                                            kUint32,     kUint64,  kComplex64, kOther, kBfloat16, kOther,
                                            kOther,      kOther,   kOther,     kUint4, kInt4};
  return code >= 0 && code < std::ssize(kByCode) ? kByCode[code] : kOther;
}

std::string shown_name(std::string_view name) { return printable(name.substr(0, kMaxNameBytes)); }

std::vector<std::string_view> names_read_by(const NodeDescription& node) {
  std::vector<std::string_view> names(node.inputs.begin(), node.inputs.end());
  for (const auto& [key, attribute] : node.attributes) {
    const auto* held = std::get_if<std::shared_ptr<const GraphDescription>>(attribute.get());
    if (held == nullptr) continue;
    const GraphDescription& graph = **held;
    std::unordered_set<std::string_view> seen;
    for (const Tensor& constant : graph.constants) seen.insert(constant.name);
    for (const ValueDescription& input : graph.inputs) seen.insert(input.name);
    for (const NodeDescription& inner : graph.nodes) seen.insert(inner.outputs.begin(), inner.outputs.end());
    const auto note = [&](std::string_view name) {
      if (seen.insert(name).second) names.push_back(name);
    };
    for (const NodeDescription& inner : graph.nodes) std::ranges::for_each(names_read_by(inner), note);
    for (const ValueDescription& output : graph.outputs) note(output.name);
  }
  std::erase(names, "");
  return names;
}

std::vector<std::size_t> execution_order(const std::vector<NodeDescription>& nodes) {
  std::unordered_map<std::string_view, std::size_t> writers;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    for (const std::string& output : nodes[at].outputs) writers.emplace(output, at);
  }
  std::vector<std::vector<std::size_t>> readers(nodes.size());
  std::vector<std::size_t> waits_for(nodes.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    for (const std::string_view name : names_read_by(nodes[at])) {
      const auto writer = writers.find(name);
      if (writer == writers.end()) continue;
      readers[writer->second].push_back(at);
      ++waits_for[at];
    }
    if (waits_for[at] == 0) ready.push(at);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t reader : readers[order.back()]) {
      if (--waits_for[reader] == 0) ready.push(reader);
    }
  }
  if (order.size() != nodes.size()) {
    const auto stuck = std::ranges::find_if(waits_for, [](std::size_t count) { return count > 0; });
    invalid("operator {} depends on a cycle of operators", stuck - waits_for.begin());
  }
  return order;
}

}  // namespace nnemu::source::onnx
