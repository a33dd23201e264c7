#include "emulator/scenario/yaml_text.h"

#include <yaml-cpp/emitter.h>

#include "runtime/core/format.h"

namespace nnemu {
namespace {

struct DistributionText {
  std::string operator()(Duration fixed) const { return to_yaml(fixed); }
  std::string operator()(const Distribution::Exponential& shape) const {
    return fmt::format("{{exponential: {{mean: {}}}}}", to_yaml(shape.mean));
  }
  std::string operator()(const Distribution::Uniform& shape) const {
    return fmt::format("{{uniform: {{min: {}, max: {}}}}}", to_yaml(shape.min), to_yaml(shape.max));
  }
  std::string operator()(const Distribution::Lognormal& shape) const {
    return fmt::format("{{lognormal: {{median: {}, p99: {}}}}}", to_yaml(shape.median), to_yaml(shape.p99));
  }
  std::string operator()(const Distribution::Samples& shape) const {
    std::string list;
    for (const Duration value : shape.values) list.append(list.empty() ? "" : ", ").append(to_yaml(value));
    return fmt::format("{{samples: [{}]}}", list);
  }
};

std::string bound_text(const Bound& bound) {
  if (bound.comparison == Comparison::kEqual) return fmt::format("{}", bound.limit);
  return fmt::format("\"{} {}\"", name_of(bound.comparison), bound.limit);
}

}  // namespace

std::string yaml_string(std::string_view text) {
  // The text is emitted inside a flow list, so that commas and brackets cause quoting too.
  YAML::Emitter out;
  out << YAML::Flow << YAML::BeginSeq << std::string(text) << YAML::EndSeq;
  return {out.c_str() + 1, out.size() - 2};
}

std::string to_yaml(Duration duration) {
  Duration::rep count = duration.count();
  const char* unit = "ns";
  for (const char* larger : {"us", "ms", "s"}) {
    if (count % 1000 != 0) break;
    count /= 1000;
    unit = larger;
  }
  return fmt::format("{}{}", count, unit);
}

std::string to_yaml(const Distribution& distribution) {
  return std::visit(DistributionText(), distribution.shape());
}

std::string to_yaml(const OperationPattern& pattern) {
  FlowMapping fields;
  const auto name_text = [](const OperatorName& name) { return yaml_string(name.text()); };
  fields.add_each("operation", pattern.operations, name_text);
  fields.add_each("type", pattern.types, element_name);
  if (pattern.version) fields.add("version", bound_text(*pattern.version));
  fields.add_each("number", pattern.numbers, [](std::uint32_t number) { return std::to_string(number); });
  if (pattern.rank) fields.add("rank", bound_text(*pattern.rank));
  if (pattern.dimension) fields.add("dimension", bound_text(*pattern.dimension));
  if (pattern.bytes) fields.add("bytes", bound_text(*pattern.bytes));
  if (pattern.unknown_shape) fields.add("unknown_shape", *pattern.unknown_shape ? "true" : "false");
  FlowMapping axes;
  for (const auto& [axis, bound] : pattern.axes) axes.add(std::to_string(axis), bound_text(bound));
  if (!pattern.axes.empty()) fields.add("axes", axes.text());
  if (pattern.channels) fields.add("channels", bound_text(*pattern.channels));
  if (pattern.channels_not_multiple_of)
    fields.add("channels_not_multiple_of", std::to_string(*pattern.channels_not_multiple_of));
  if (pattern.kernel) fields.add("kernel", bound_text(*pattern.kernel));
  if (pattern.stride) fields.add("stride", bound_text(*pattern.stride));
  if (pattern.dilation) fields.add("dilation", bound_text(*pattern.dilation));
  FlowMapping parameters;
  for (const auto& [name, bound] : pattern.parameters) parameters.add(yaml_string(name), bound_text(bound));
  if (!pattern.parameters.empty()) fields.add("parameters", parameters.text());
  fields.add_each("feeds", pattern.feeds, name_text);
  return fields.text();
}

void FlowMapping::add(std::string_view entry) { entries_.append(entries_.empty() ? "" : ", ").append(entry); }

void FlowMapping::add(std::string_view key, std::string_view value) {
  add(fmt::format("{}: {}", key, value));
}

}  // namespace nnemu
