#include "emulator/analysis/explore/trial/variant.h"

#include <algorithm>

#include "emulator/base/text.h"
#include "emulator/scenario/document/emit.h"
#include "emulator/scenario/document/override.h"
#include "emulator/scenario/document/parse.h"

namespace nnemu::explore {
namespace {

using reader::Entry;
using reader::Node;
using reader::SharedNode;

ScenarioSource blank_like(const ScenarioSource& source) {
  return {.file = source.file, .folder = source.folder, .has_lines = false};
}

SharedNode spelled_out(const ScenarioSource& source) {
  return reader::parse_document(to_yaml(source, source.folder), {source.file, source.folder, false});
}

ScenarioSource with_text(ScenarioSource source, const Node& document) {
  source.text = reader::emit_document(document, [](auto, const Node& scalar) { return scalar.text; });
  return source;
}

// A null value removes the key.
SharedNode with_value(const Node& mapping, std::string_view key, const SharedNode& value) {
  Node copy = mapping;
  for (Entry& entry : copy.entries) {
    if (equal_ignoring_case(entry.key->text, key)) entry.value = value;
  }
  std::erase_if(copy.entries, [](const Entry& entry) { return !entry.value; });
  return std::make_shared<const Node>(std::move(copy));
}

// This is much faster than with_override(), which parses its value as YAML.
SharedNode with_number(Node mapping, std::string_view key, std::uint64_t number) {
  const auto scalar = [&](std::string text, const SharedNode& above) {
    return std::make_shared<const Node>(
        Node{.kind = Node::Kind::kScalar, .source = mapping.source, .key = above, .text = std::move(text)});
  };
  const SharedNode name = scalar(std::string(key), mapping.key);
  mapping.kind = Node::Kind::kMapping;
  if (mapping.find(key) == nullptr) mapping.entries.push_back({name, name});
  return with_value(mapping, key, scalar(std::to_string(number), name));
}

SharedNode without_models(Node models, const std::set<std::string>& names) {
  std::erase_if(models.entries, [&](const Entry& entry) { return names.contains(entry.key->text); });
  return models.entries.empty() ? nullptr : std::make_shared<const Node>(std::move(models));
}

}  // namespace

std::vector<std::uint64_t> WorkloadSize::counts_given(const std::vector<std::uint64_t>& executions) const {
  std::vector<std::uint64_t> known = counts;
  for (std::size_t at = 0; at < known.size(); ++at) {
    if (known[at] == kUnknownCount) known[at] = at < executions.size() ? executions[at] : 0;
  }
  return known;
}

Variant Variant::of(const Scenario& scenario) {
  Variant variant{scenario.seed, scenario.ties, scenario.clock};
  for (const FaultSpec& fault : scenario.faults) variant.faults.push_back({fault});
  for (const StreamSpec& stream : scenario.workload) variant.workload.counts.push_back(stream.count);
  return variant;
}

VariantWriter::VariantWriter(const ScenarioSource& source, const Scenario& scenario)
    : blank_(blank_like(source)), document_(spelled_out(source)), written_(Variant::of(scenario)) {}

SharedNode VariantWriter::shortened_workload(const std::vector<std::uint64_t>& counts) const {
  const std::vector<const Node*> streams = document_->find("workload")->as_list();
  Node list{.kind = Node::Kind::kList};
  for (std::size_t at = 0; at < streams.size(); ++at) {
    if (counts[at] == 0) continue;
    SharedNode& stream = list.items.emplace_back(document_, streams[at]);
    if (counts[at] != written_.workload.counts[at])
      stream = with_number(*with_value(*stream, "duration", nullptr), "count", counts[at]);
  }
  return list.items.empty() ? nullptr : std::make_shared<const Node>(std::move(list));
}

SharedNode VariantWriter::document_of(const Variant& variant) const {
  SharedNode document = document_;
  const WorkloadSize& workload = variant.workload;
  if (workload.counts != written_.workload.counts)
    document = with_value(*document, "workload", shortened_workload(workload.counts));
  if (!workload.dropped_models.empty())
    document =
        with_value(*document, "models", without_models(*document->find("models"), workload.dropped_models));

  std::string faults;
  for (const FaultSpec& fault : variant.faults) faults += "- " + to_yaml(fault) + "\n";
  document = faults.empty() ? with_value(*document, "faults", nullptr)
                            : reader::with_override(document, "faults", faults);
  if (variant.ties != written_.ties)
    document = reader::with_override(document, "ties", std::string(name_of(variant.ties)));
  if (variant.clock != written_.clock)
    document = reader::with_override(document, "clock", std::string(name_of(variant.clock)));
  return with_number(*document, "seed", variant.seed);
}

ScenarioSource VariantWriter::write(const Variant& variant) const {
  return with_text(blank_, *document_of(variant));
}

ScenarioSource without_keys(const ScenarioSource& source, const std::set<std::string>& keys) {
  SharedNode document = spelled_out(source);
  for (const std::string& key : keys) document = with_value(*document, key, nullptr);
  return with_text(blank_like(source), *document);
}

}  // namespace nnemu::explore
