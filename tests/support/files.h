#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace nnemu::test {

// Returns the root of the source tree, which it finds through the test program's build folder.
std::filesystem::path source_folder();
std::filesystem::path build_folder();

std::string read_text(const std::filesystem::path& file);

// A new temporary folder, which the destructor removes.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::filesystem::path& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace nnemu::test
