#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace nnemu {

// A new folder in TMPDIR that goes with the object, and with all that it holds.
class TemporaryFolder {
 public:
  // Its name starts with `prefix`. Throws WriteError if it cannot be made.
  explicit TemporaryFolder(std::string_view prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::filesystem::path path() const { return *path_; }

 private:
  std::unique_ptr<std::string> path_;
  bool is_listed_ = false;  // For discard_temporary_folders(), which has room for only so many.
};

// For a signal handler that is about to end the program. It removes files, but not folders within a folder.
void discard_temporary_folders();

}  // namespace nnemu
