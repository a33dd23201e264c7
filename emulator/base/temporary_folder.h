#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace nnemu {

// Creates a folder in TMPDIR. The destructor removes the folder and everything in it.
class TemporaryFolder {
 public:
  // The folder's name starts with `prefix`. Throws WriteError if the folder cannot be created.
  explicit TemporaryFolder(std::string_view prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::filesystem::path path() const { return *path_; }

 private:
  std::unique_ptr<std::string> path_;
  // True if discard_temporary_folders() knows this folder. False if its fixed-size list was full.
  bool is_listed_ = false;
};

// Removes all temporary folders from a signal handler that is about to end the program. It removes the files
// in them, but not their subfolders.
void discard_temporary_folders();

}  // namespace nnemu
