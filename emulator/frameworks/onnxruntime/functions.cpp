#include "emulator/frameworks/onnxruntime/functions.h"

#include <map>
#include <string_view>
#include <vector>

namespace nnemu::frameworks {
namespace {

// Returns the operators that are left of a function's body once its constants are folded, or null.
const std::vector<std::string_view>* function_body_of(const source::Node& node) {
  static const std::map<std::string_view, std::vector<std::string_view>> kBodies{
      {"CastLike", {"Cast"}},
      {"CenterCropPad", {"Pad", "Slice"}},
      {"GroupNormalization", {"Reshape", "ReduceMean", "Mul", "Sub", "Add", "Sqrt", "Div"}},
      {"HardSwish", {"HardSigmoid", "Mul"}},
      {"Mish", {"Softplus", "Tanh", "Mul"}},
      {"Swish", {"Sigmoid", "Mul"}}};
  const auto found = kBodies.find(node.operator_name);
  return node.domain.empty() && !node.is_custom && found != kBodies.end() ? &found->second : nullptr;
}

}  // namespace

bool is_expanded_if_unclaimed(const source::Node& node) { return function_body_of(node) != nullptr; }

std::vector<std::pair<source::Node, Rejection>> check_function_body(const NodeSupport& support,
                                                                    const NodeContext& node) {
  const std::vector<std::string_view>* body = function_body_of(node.node());
  if (body == nullptr) return {};
  std::vector<std::pair<source::Node, Rejection>> rejected;
  source::Node part = node.node();
  for (const std::string_view name : *body) {
    part.operator_name = name;
    if (auto rejection = check_support(support, node.replaced_by(part)))
      rejected.emplace_back(part, *std::move(rejection));
  }
  return rejected;
}

bool supports_function_body(const NodeSupport& support, const NodeContext& node) {
  return is_expanded_if_unclaimed(node.node()) && !support.overrides.contains(&node.node()) &&
         check_function_body(support, node).empty();
}

}  // namespace nnemu::frameworks
