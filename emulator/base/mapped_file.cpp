#include "emulator/base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "emulator/base/file_protection.h"
#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Opens a file, and turns each way in which reading it can fail into an InputError.
class OpenedFile {
 public:
  OpenedFile(const std::filesystem::path& file, std::string_view kind, const SourceLocation& where)
      : where_(where.file.empty() ? SourceLocation{file.string()} : where),
        subject_(where.file.empty() ? fmt::format("the {}", kind)
                                    : fmt::format("the {} '{}'", kind, printable(file.string()))),
        descriptor_(::open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_with_errno();
  }
  OpenedFile(const OpenedFile&) = delete;
  OpenedFile& operator=(const OpenedFile&) = delete;
  ~OpenedFile() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

  [[noreturn]] void fail(std::string_view problem, std::string remedy) const {
    throw InputError(where_, fmt::format("{} {}", subject_, problem), std::move(remedy));
  }

  [[noreturn]] void fail_with_errno() const {
    const int error = errno;
    if (error == ENOENT) {
      fail("does not exist", "Check the path. A path written in a file is relative to that file's folder.");
    }
    fail("cannot be read: " + std::generic_category().message(error), "Check the path and its permissions.");
  }

  void require_at_most(std::size_t size, std::size_t max_bytes) const {
    if (size <= max_bytes) return;
    fail(fmt::format("is larger than the limit of {} bytes", max_bytes), "Check that it is the right file.");
  }

  std::string read_to_end(std::size_t max_bytes) const {
    std::string contents;
    std::array<char, 1 << 16> chunk{};
    while (true) {
      const ssize_t count = ::read(descriptor_, chunk.data(), chunk.size());
      if (count == 0) return contents;
      if (count < 0 && errno != EINTR) fail_with_errno();
      if (count > 0) contents.append(chunk.data(), count);
      require_at_most(contents.size(), max_bytes);
    }
  }

 private:
  SourceLocation where_;
  std::string subject_;
  int descriptor_;
};

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& file, std::string_view kind, std::size_t max_bytes,
                       const SourceLocation& where) {
  const OpenedFile opened(file, kind, where);
  struct stat status = {};
  if (::fstat(opened.descriptor(), &status) != 0) opened.fail_with_errno();
  if (S_ISDIR(status.st_mode)) opened.fail("is a folder", "Name a file inside it.");
  if (S_ISFIFO(status.st_mode)) {
    piped_ = opened.read_to_end(max_bytes);
    text_ = piped_;
    return;
  }
  if (!S_ISREG(status.st_mode)) opened.fail("is not an ordinary file", "Name a file or a pipe.");

  protect_input(file, kind);
  const auto size = static_cast<std::size_t>(status.st_size);
  opened.require_at_most(size, max_bytes);
  if (size == 0) return;
  mapping_ = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, opened.descriptor(), 0);
  if (mapping_ == MAP_FAILED) opened.fail_with_errno();
  text_ = {static_cast<const char*>(mapping_), size};
}

MappedFile::~MappedFile() {
  if (mapping_ != nullptr) ::munmap(mapping_, text_.size());
}

}  // namespace nnemu
