#include "emulator/base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "emulator/base/path_slots.h"
#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Lists the temporary files that a signal handler should remove. Files that do not fit here are left behind.
std::array<PathSlot, 1024> unfinished_files;
std::atomic<unsigned> temporary_count;

bool names_descriptor(const std::filesystem::path& path, int descriptor) {
  struct stat named = {};
  struct stat opened = {};
  return ::stat(path.c_str(), &named) == 0 && ::fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

const char* remedy_for_writing(int error) {
  switch (error) {
    case ENOENT:
      return "Create its folder first, or choose another path.";
    case EISDIR:
      return "Name a file inside that folder.";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "Free some disk space, or choose another disk.";
    case EPIPE:
      return "The program that was reading this output has exited.";
    default:
      return "Check the path and its permissions.";
  }
}

}  // namespace

class OutputFile::Buffer final : public std::streambuf {
 public:
  Buffer(const std::filesystem::path& path, FileKind kind) : path_(path), kind_(kind) {
    setp(bytes_.data(), bytes_.data() + bytes_.size());
    struct stat status = {};
    const bool exists = ::stat(path.c_str(), &status) == 0;
    require(exists || path == "-" || (errno == ENOENT && path.has_filename()));
    if (is_standard_output(path)) {
      descriptor_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (names_descriptor(path, STDERR_FILENO)) {
      descriptor_ = ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(status.st_mode)) {
      descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
      require_replaceable(path, kind);
      require(!exists || ::access(path.c_str(), W_OK) == 0);
      open_temporary(path);
      if (exists) ::fchmod(descriptor_, status.st_mode & 0777);
    }
    require(descriptor_ >= 0);
  }

  ~Buffer() override {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (temporary_.empty()) return;
    ::unlink(temporary_.c_str());
    replace_path(unfinished_files, temporary_.c_str(), nullptr);
  }

  void close() {
    if (descriptor_ < 0) return;
    sync();
    require(::close(std::exchange(descriptor_, -1)) == 0);
    setp(nullptr, nullptr);
    bytes_ = std::vector<char>();
    // The command may have read the file, or somebody may have written it, since it was opened.
    if (!temporary_.empty()) require_replaceable(path_, kind_);
  }

  void commit() {
    close();
    if (!temporary_.empty()) require(::rename(temporary_.c_str(), target_.c_str()) == 0);
  }

 protected:
  int sync() override {
    for (const char* next = pbase(); next < pptr();) {
      const ssize_t count = ::write(descriptor_, next, pptr() - next);
      require(count >= 0 || errno == EINTR);
      if (count > 0) next += count;
    }
    setp(pbase(), epptr());
    return 0;
  }

  int_type overflow(int_type letter) override {
    sync();
    return letter == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(letter));
  }

 private:
  void require(bool succeeded) const {
    if (succeeded) return;
    const int error = errno;
    throw WriteError({path_ == "-" ? "standard output" : path_.string()},
                     "cannot be written: " + std::generic_category().message(error),
                     remedy_for_writing(error));
  }

  void open_temporary(const std::filesystem::path& path) {
    std::error_code error;
    // Resolving the path makes a symbolic link keep pointing to the new file.
    target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    if (error) target_ = path;
    std::string name;
    do {
      name = target_.parent_path() / fmt::format(".nnemu-{}-{}.part", ::getpid(), temporary_count++);
      descriptor_ = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor_ < 0 && errno == EEXIST);
    require(descriptor_ >= 0);
    temporary_ = std::move(name);
    replace_path(unfinished_files, nullptr, temporary_.c_str());
  }

  std::filesystem::path path_;
  FileKind kind_;
  std::filesystem::path target_;
  std::string temporary_;  // The temporary file's path. It is empty if the target is written directly.
  int descriptor_ = -1;
  std::vector<char> bytes_ = std::vector<char>(1 << 16);
};

OutputFile::OutputFile(const std::filesystem::path& path, FileKind kind)
    : buffer_(std::make_unique<Buffer>(path, kind)), stream_(buffer_.get()) {
  stream_.exceptions(std::ios::badbit);
}

OutputFile::~OutputFile() = default;

void OutputFile::close() { buffer_->close(); }

void OutputFile::commit() { buffer_->commit(); }

bool is_standard_output(const std::filesystem::path& path) {
  return path == "-" || names_descriptor(path, STDOUT_FILENO);
}

void discard_unfinished_outputs() {
  for (const PathSlot& slot : unfinished_files) {
    if (const char* file = slot.load()) ::unlink(file);
  }
}

}  // namespace nnemu
