#pragma once

#include <cstdint>
#include <optional>
#include <utility>

namespace nnemu {

// Owns a file descriptor.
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

  // Not valid, with errno set, if that fails. The copy is closed on exec.
  static FileDescriptor duplicate(int number);

  bool valid() const { return number_ >= 0; }
  int number() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// A descriptor that the library keeps between a program's calls. The program may close it meanwhile, as
// daemons do, and its next file then gets the same number. Such a file must not be polled, written or closed
// by us.
class KeptDescriptor {
 public:
  explicit KeptDescriptor(FileDescriptor descriptor);
  KeptDescriptor(KeptDescriptor&&) noexcept = default;
  ~KeptDescriptor();

  // False once the number no longer refers to the file that it was made for.
  bool is_open() const { return identify() == file_; }
  const FileDescriptor& descriptor() const { return descriptor_; }

 private:
  using FileId = std::pair<std::uint64_t, std::uint64_t>;  // The device and the inode.

  std::optional<FileId> identify() const;

  FileDescriptor descriptor_;
  FileId file_;
};

}  // namespace nnemu
