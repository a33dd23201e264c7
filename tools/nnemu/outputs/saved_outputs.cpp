#include <fmt/core.h>

#include "emulator/input/output_file.h"
#include "emulator/input/text.h"
#include "emulator/models/npy.h"
#include "tools/nnemu/outputs/output.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

// A stream's name must stay one folder inside the chosen one, so what would not is written as in a URL.
std::string folder_name_for(std::string_view stream) {
  std::string name;
  for (const char letter : stream) {
    const auto code = static_cast<unsigned char>(letter);
    const bool escaped = code < ' ' || letter == '/' || letter == '%' || (letter == '.' && name.empty());
    name += escaped ? fmt::format("%{:02X}", code) : std::string(1, letter);
  }
  return name;
}

// Gives those that it made, the innermost first.
std::vector<std::filesystem::path> make_folders(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<std::filesystem::path> missing;
  for (auto path = folder;
       path.has_relative_path() && !std::filesystem::exists(std::filesystem::symlink_status(path, error));
       path = path.parent_path())
    missing.push_back(path);
  std::filesystem::create_directories(folder, error);
  if (!error) return missing;
  throw InputError({printable(folder.string())}, "this folder cannot be made: " + error.message(),
                   "Choose another place for --save-outputs.");
}

// It leaves no folder behind, since the run may be interrupted.
void require_writable(const std::filesystem::path& file) {
  const std::vector<std::filesystem::path> made = make_folders(file.parent_path());
  {
    const OutputFile trial(file);
  }
  std::error_code ignored;
  for (const std::filesystem::path& folder : made) std::filesystem::remove(folder, ignored);
}

class SavedOutputs final : public Output, private EventReader {
 public:
  SavedOutputs(std::filesystem::path folder, const Scenario& scenario)
      : folder_(std::move(folder)), streams_(scenario.workload), outputs_(streams_.size()) {
    if (scenario.values == Values::kNever) {
      throw InputError({"--save-outputs"}, "under `values: never` no outputs are computed",
                       "Pass --set values=auto, or leave the option out.");
    }
    if (is_standard_output(folder_))
      throw InputError({"--save-outputs"}, "outputs cannot go to standard output", "Name a folder.");
    for (std::size_t stream = 0; stream < streams_.size(); ++stream) require_writable(file_for(stream, 0));
  }

  EventReader* reader() override { return this; }

  void write(const Report&, const StreamNotes&) override {
    for (std::size_t stream = 0; stream < streams_.size(); ++stream) {
      if (outputs_[stream].empty()) {
        print(fmt::format("nnemu: no outputs were saved for {}, whose first execution gave none\n",
                          in_quotes(streams_[stream].name)),
              Channel::kError);
        continue;
      }
      make_folders(file_for(stream, 0).parent_path());
      for (std::size_t port = 0; port < outputs_[stream].size(); ++port) {
        OutputFile file(file_for(stream, port));
        file.stream() << encode_npy(outputs_[stream][port], streams_[stream].model->outputs[port]);
        file.commit();
      }
    }
  }

 private:
  void outputs_produced(const OutputsProduced& event) override {
    outputs_.at(position(event.client)).assign(event.outputs.begin(), event.outputs.end());
  }

  std::filesystem::path file_for(std::size_t stream, std::size_t port) const {
    return folder_ / folder_name_for(streams_[stream].name) / fmt::format("output_{}.npy", port);
  }

  std::filesystem::path folder_;
  const std::vector<StreamSpec>& streams_;
  std::vector<std::vector<cpu::Tensor>> outputs_;
};

}  // namespace

std::unique_ptr<Output> open_saved_outputs(const std::filesystem::path& folder, const RunSubject& run) {
  return std::make_unique<SavedOutputs>(folder, run.scenario);
}

}  // namespace nnemu::cli
