#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace nnemu::test {

// The root of the source tree, found from the test program's place in the build folder.
std::filesystem::path source_folder();
std::filesystem::path build_folder();

std::string read_text(const std::filesystem::path& file);

// A fresh folder that is removed with the object.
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
