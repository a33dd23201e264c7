#include "emulator/analysis/explain/explained_stream.h"

#include "emulator/scenario/document/override.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

std::vector<std::string> paths_to_entries(const reader::Node& document, std::string_view list) {
  const reader::Node* entries = document.find(list);
  // A list with one entry may be written as that entry alone.
  if (entries == nullptr || !entries->is_list()) return {std::string(list)};
  std::vector<std::string> paths = reader::words_for_entries(*entries);
  for (std::string& path : paths) path = fmt::format("{}.{}", list, path);
  return paths;
}

}  // namespace

ScenarioKeys::ScenarioKeys(reader::SharedNode document)
    : document_(std::move(document)),
      streams_(paths_to_entries(*document_, "workload")),
      devices_(paths_to_entries(*document_, "devices")) {}

std::string ScenarioKeys::stream(std::size_t position, std::string_view key) const {
  return fmt::format("{}.{}", streams_[position], key);
}

std::string ScenarioKeys::client(const WorkloadClient& client, std::string_view key) const {
  return client.stage ? stream(client.stream, fmt::format("{}.{}", client.spec->stage->key, key))
                      : stream(client.stream, key);
}

std::string ScenarioKeys::device(std::size_t position, std::string_view key) const {
  return fmt::format("{}.{}", devices_[position], key);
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
