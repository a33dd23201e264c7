#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "emulator/host/recording/recorded_streams.h"
#include "emulator/scenario/load.h"

namespace nnemu {

// Writes a captured program to a folder, as scenario.yaml and the folders models/ and inputs/. It replaces
// nothing. Unless save() succeeds, the destructor leaves the folder as it was found.
class Recording final : public EventReader {
 public:
  // Throws InputError if the folder already has one of those names, or cannot be written.
  explicit Recording(std::filesystem::path folder);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() override;

  // Returns the hidden folder in which the program's Capture must write.
  const std::filesystem::path& capture_folder() const { return capture_folder_; }

  void subscribe(EventSource& events) override { streams_.subscribe(events); }

  bool is_empty() const { return streams_.streams().empty() && streams_.problem().empty(); }
  // Writes the scenario that the program ran on, with the program as its workload. Returns what to tell the
  // user: where it is, and where it differs from the program. Throws InputError.
  std::vector<std::string> save(const ScenarioSource& phone);

 private:
  void publish(const char* name);
  void remove_unsaved();

  std::filesystem::path folder_;
  std::filesystem::path capture_folder_;
  std::vector<std::filesystem::path> created_folders_;  // The innermost comes first.
  std::vector<std::filesystem::path> published_;
  bool is_saved_ = false;
  RecordedStreams streams_;
};

}  // namespace nnemu
