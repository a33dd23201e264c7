#include "emulator/analysis/explain/explained_stream.h"

#include "emulator/scenario/document/override.h"
#include "runtime/core/format.h"

namespace nnemu {

std::string ScenarioKeys::entry(std::string_view list, std::size_t position, std::string_view key) const {
  const reader::Node& entries = *document_->find(list);
  // A list with one entry may be written as that entry alone.
  return entries.is_list() ? fmt::format("{}.{}.{}", list, reader::word_for_entry(entries, position), key)
                           : fmt::format("{}.{}", list, key);
}

std::string ScenarioKeys::stream(std::size_t position, std::string_view key) const {
  return entry("workload", position, key);
}

std::string ScenarioKeys::client(const WorkloadClient& client, std::string_view key) const {
  return client.stage ? stream(client.stream, fmt::format("{}.{}", client.spec->stage->key, key))
                      : stream(client.stream, key);
}

std::string ScenarioKeys::device(std::size_t position, std::string_view key) const {
  return entry("devices", position, key);
}

std::vector<std::string> ScenarioKeys::also_supported(std::size_t device) const {
  const reader::Node* supports = document_->find("devices")->as_list()[device]->find("supports");
  const reader::Node* also = supports ? supports->find("also") : nullptr;
  std::vector<std::string> names;
  if (also == nullptr) return names;
  for (const reader::Node* item : also->as_list()) names.push_back(item->text);
  return names;
}

}  // namespace nnemu
