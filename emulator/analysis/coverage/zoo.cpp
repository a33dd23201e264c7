#include "emulator/analysis/coverage/zoo.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <system_error>
#include <utility>

#include "emulator/base/input_error.h"
#include "emulator/base/text.h"
#include "emulator/models/loaded_model.h"
#include "emulator/models/model_file.h"
#include "emulator/models/nnapi/graph_of.h"
#include "emulator/scenario/load.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

namespace fs = std::filesystem;

fs::path identity_of_path(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::canonical(path, error);
  return error ? path : resolved;
}

ZooModel zoo_model_of(std::string name, std::shared_ptr<const LoadedModel> model) {
  const bool is_onnx = model->graph && model->graph->format == source::Format::kOnnx;
  return {std::move(name), [model = std::move(model)] { return source::graph_of(*model); }, is_onnx};
}

class ZooLister {
 public:
  explicit ZooLister(const Scenario& scenario) {
    for (const auto& [name, model] : scenario.models) {
      if (model->graph && !model->graph->file.empty())
        described_[identity_of_path(model->graph->file)].push_back(zoo_model_of(name, model));
    }
  }

  void add(const std::string& argument) {
    if (to_lower(argument).starts_with("builtin:")) return add_builtin(argument);
    std::error_code error;
    const fs::file_status status = fs::status(argument, error);
    if (status.type() == fs::file_type::not_found)
      throw InputError({argument}, "there is no such file or folder", "Check the path.");
    // A path that cannot be examined, such as a link to itself, is then reported as an unreadable model.
    if (!fs::is_directory(status)) return add_file(argument);
    if (!add_folder(argument)) {
      throw InputError({argument}, "there is no .tflite or .onnx file in this folder or below it",
                       "Name a folder of models, or the model files themselves.");
    }
  }

  std::vector<ZooModel> finish() && { return std::move(zoo_); }

 private:
  void add_builtin(const std::string& argument) {
    if (!files_.insert(to_lower(argument)).second) return;
    zoo_.push_back(zoo_model_of(
        argument, load_scenario(ScenarioSource::from_model(argument, {})).models.begin()->second));
  }

  void add_file(const fs::path& file) {
    const fs::path identity = identity_of_path(file);
    if (!files_.insert(identity).second) return;
    const auto entries = described_.find(identity);
    if (entries == described_.end()) {
      zoo_.push_back({file.string(), [file] { return read_model(file); }, is_onnx_file(file)});
      return;
    }
    for (const ZooModel& entry : entries->second) {
      zoo_.push_back(
          {entries->second.size() == 1 ? file.string() : fmt::format("{} ({})", file.string(), entry.name),
           entry.read, entry.is_onnx});
    }
  }

  // Returns true if the folder holds a model. Each folder is visited once, so that links cannot form a cycle.
  bool add_folder(const fs::path& folder) {
    const auto [has_model, is_new] = folders_.try_emplace(identity_of_path(folder), false);
    if (!is_new) return has_model->second;
    std::error_code error;
    std::vector<fs::path> entries(fs::directory_iterator(folder, error), fs::directory_iterator{});
    if (error) {
      throw InputError({folder.string()}, "the folder cannot be read: " + error.message(),
                       "Check its permissions.");
    }
    std::ranges::sort(entries);
    for (const fs::path& entry : entries) {
      // Hidden entries include version control, and the "._" files that macOS puts beside copied ones.
      if (entry.filename().string().starts_with('.')) continue;
      std::error_code ignored;
      if (fs::is_directory(entry, ignored)) {
        has_model->second |= add_folder(entry);
      } else if (is_onnx_file(entry) || to_lower(entry.extension().string()) == ".tflite") {
        add_file(entry);
        has_model->second = true;
      }
    }
    return has_model->second;
  }

  std::map<fs::path, std::vector<ZooModel>> described_;
  std::set<fs::path> files_;
  std::map<fs::path, bool> folders_;
  std::vector<ZooModel> zoo_;
};

}  // namespace

std::vector<ZooModel> list_zoo(const std::vector<std::string>& arguments, const Scenario& scenario) {
  if (arguments.empty()) {
    std::vector<ZooModel> zoo;
    zoo.reserve(scenario.models.size());
    for (const auto& [name, model] : scenario.models) zoo.push_back(zoo_model_of(name, model));
    return zoo;
  }
  ZooLister lister(scenario);
  for (const std::string& argument : arguments) lister.add(argument);
  return std::move(lister).finish();
}

}  // namespace nnemu
