#pragma once

#include <cstdint>
#include <optional>
#include <utility>

namespace nnemu {

// Owns a file descriptor, and closes it on destruction.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  // Returns a close-on-exec duplicate. On failure, the result is invalid and errno is set.
  static FileDescriptor duplicate(int number);

  bool valid() const { return number_ >= 0; }
  int number() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// A descriptor that the library keeps open between a program's calls. The program may close it in the
// meantime, as daemons do, and the next file that the program opens then gets the same number. This class
// detects that case, so that nnemu never polls, writes or closes the program's file.
class KeptDescriptor {
 public:
  explicit KeptDescriptor(FileDescriptor descriptor);
  KeptDescriptor(KeptDescriptor&&) noexcept = default;
  ~KeptDescriptor();

  // Returns false once the descriptor's number no longer refers to the original file.
  bool is_open() const { return identify() == file_; }
  const FileDescriptor& descriptor() const { return descriptor_; }

 private:
  using FileId = std::pair<std::uint64_t, std::uint64_t>;  // The device number and the inode number.

  std::optional<FileId> identify() const;

  FileDescriptor descriptor_;
  FileId file_;
};

}  // namespace nnemu
