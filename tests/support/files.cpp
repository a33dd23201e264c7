#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/core/assert.h"

namespace nnemu::test {

std::filesystem::path build_folder() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
}

std::filesystem::path source_folder() { return read_text(build_folder() / "source_folder.txt"); }

std::string read_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "nnemu-test-XXXXXX";
  NNEMU_ASSERT(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  // Keeping the folder helps with inspecting a failed test's files, or collecting seeds for fuzzing.
  if (std::getenv("NNEMU_KEEP_SCRATCH") != nullptr) return;
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path& name,
                                           std::string_view contents) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace nnemu::test
