#include <list>

#include "emulator/base/output_file.h"
#include "emulator/base/text.h"
#include "emulator/models/npy.h"
#include "runtime/core/format.h"
#include "tools/nnemu/outputs/output.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

// Returns the name of the subfolder for a stream's outputs. Slashes, a leading dot, control characters and
// '%' are percent-encoded as in a URL, so that no stream name can lead outside the output folder.
std::string folder_name_for(std::string_view stream) {
  std::string name;
  for (const char letter : stream) {
    const auto code = static_cast<unsigned char>(letter);
    const bool escaped = code < ' ' || letter == '/' || letter == '%' || (letter == '.' && name.empty());
    name += escaped ? fmt::format("%{:02X}", code) : std::string(1, letter);
  }
  return name;
}

// Creates folders. The destructor removes the folders that it created if they are still empty.
class NewFolders {
 public:
  NewFolders() = default;
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() {
    std::error_code ignored;
    for (auto folder = made_.rbegin(); folder != made_.rend(); ++folder)
      std::filesystem::remove(*folder, ignored);
  }

  void make(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::path path;
    for (const std::filesystem::path& part : folder) {
      if (std::filesystem::create_directory(path /= part, error)) made_.push_back(path);
      if (!error) continue;
      throw WriteError({folder.string()}, "this folder cannot be made: " + error.message(),
                       "Choose another place for --save-outputs.");
    }
  }

 private:
  std::vector<std::filesystem::path> made_;
};

// Implements --save-outputs. It writes the outputs of each stream's first execution to
// FOLDER/STREAM/output_N.npy, and those of a stage to FOLDER/STREAM/STAGE/output_N.npy.
class SavedOutputs final : public Output, private EventReader {
 public:
  SavedOutputs(std::filesystem::path folder, const Scenario& scenario)
      : folder_(std::move(folder)), streams_(clients_of(scenario)), outputs_(streams_.size()) {
    if (scenario.values == Values::kNever) {
      throw InputError({"--save-outputs"}, "under `values: never` no outputs are computed",
                       "Pass --set values=auto, or leave the option out.");
    }
    if (is_standard_output(folder_))
      throw InputError({"--save-outputs"}, "outputs cannot go to standard output", "Name a folder.");
    for (const WorkloadClient& client : streams_) {
      const StreamSpec& stream = *client.spec;
      if (stream.model && !stream.model->has_values()) {
        throw InputError({"--save-outputs"},
                         "the model " + in_quotes(stream.model_name) + " is only timed, so it has no outputs",
                         "Remove its `precision`, or leave the option out.");
      }
      if (!stream.input_samples) continue;
      for (const std::string& samples : stream.input_samples->folders)
        protect_input(samples, "folder of samples");
    }
    require_writable();
  }

  EventReader* reader() override { return this; }

  void write(const Report&) override {
    for (std::size_t stream = 0; stream < streams_.size(); ++stream) {
      if (!streams_[stream].spec->model) continue;
      if (outputs_[stream].empty()) {
        print(fmt::format("nnemu: no outputs were saved for {}, whose first execution gave none\n",
                          in_quotes(streams_[stream].name)),
              Channel::kError);
        continue;
      }
      new_folders_.make(file_for(stream, 0).parent_path());
      for (std::size_t port = 0; port < outputs_[stream].size(); ++port) {
        OutputFile& file = files_.emplace_back(file_for(stream, port), FileKind::kTensor);
        file.stream() << encode_npy(outputs_[stream][port], streams_[stream].spec->model->outputs[port]);
        file.close();
      }
    }
  }

  void commit() override {
    for (OutputFile& file : files_) file.commit();
  }

 private:
  // Checks before the run that every file can be written. It removes the folders that it creates for this, so
  // that an interrupted run leaves none behind.
  void require_writable() const {
    NewFolders folders;
    for (std::size_t stream = 0; stream < streams_.size(); ++stream) {
      if (!streams_[stream].spec->model) continue;
      folders.make(file_for(stream, 0).parent_path());
      for (std::size_t port = 0; port < streams_[stream].spec->model->outputs.size(); ++port) {
        const OutputFile discarded(file_for(stream, port), FileKind::kTensor);
      }
    }
  }

  void subscribe(EventSource& events) override { events.subscribe<&SavedOutputs::outputs_produced>(*this); }

  void outputs_produced(const OutputsProduced& event) { outputs_.at(position(event.client)) = event.outputs; }

  std::filesystem::path file_for(std::size_t stream, std::size_t port) const {
    const WorkloadClient& client = streams_[stream];
    std::filesystem::path folder = folder_ / folder_name_for(streams_[client.stream].name);
    if (client.stage) folder /= folder_name_for(client.spec->name);
    return folder / fmt::format("output_{}.npy", port);
  }

  std::filesystem::path folder_;
  std::vector<WorkloadClient> streams_;  // The index is a ClientIndex.
  std::vector<std::vector<cpu::Tensor>> outputs_;
  // This is declared before `files_`, so that uncommitted files are removed before their folders.
  NewFolders new_folders_;
  std::list<OutputFile> files_;
};

}  // namespace

std::unique_ptr<Output> open_saved_outputs(const std::filesystem::path& folder, const RunSubject& run) {
  return std::make_unique<SavedOutputs>(folder, run.scenario);
}

}  // namespace nnemu::cli
