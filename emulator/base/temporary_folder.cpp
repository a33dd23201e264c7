#include "emulator/base/temporary_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <tuple>

#include "emulator/base/output_file.h"
#include "emulator/base/path_slots.h"

namespace nnemu {
namespace {

// Code that removes a path from this list takes ownership of it, so a signal handler never reads a path that
// another thread has freed.
std::array<PathSlot, 2048> live_folders;

// Uses only system calls, because std::filesystem and opendir allocate memory, which a signal handler must
// not do.
void remove_flat_folder(const char* path) {
  const int folder = ::open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return;
  alignas(dirent64) std::array<char, 4096> entries{};
  for (ssize_t size = 0; (size = ::getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      ::unlinkat(folder, entry->d_name, 0);
      at += entry->d_reclen;
    }
  }
  ::close(folder);
  ::rmdir(path);
}

}  // namespace

TemporaryFolder::TemporaryFolder(std::string_view prefix) {
  std::error_code error;
  std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  if (!error) parent = std::filesystem::absolute(parent, error);
  path_ = std::make_unique<std::string>((parent / prefix).string() + "-XXXXXX");
  if (!error && ::mkdtemp(path_->data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) {
    throw WriteError({"TMPDIR"}, "cannot make a temporary folder: " + error.message(),
                     "Set TMPDIR to a folder that you can write in.");
  }
  is_listed_ = replace_path(live_folders, nullptr, path_->c_str());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(*path_, ignored);
  // If a signal handler has taken the path from the list, it may still be reading it, so the string is
  // leaked.
  if (is_listed_ && !replace_path(live_folders, path_->c_str(), nullptr)) std::ignore = path_.release();
}

void discard_temporary_folders() {
  for (PathSlot& slot : live_folders) {
    if (const char* path = slot.exchange(nullptr)) remove_flat_folder(path);
  }
}

}  // namespace nnemu
