#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "emulator/base/input_error.h"

namespace nnemu {

// Maps an input file read-only for the lifetime of the object. A pipe cannot be mapped, so it is read into
// memory instead.
class MappedFile {
 public:
  // `kind` describes the file in messages, for example "model". `where` is the line that named the file, if
  // there is one. Throws InputError if the file is missing, unreadable, a folder or larger than `max_bytes`.
  MappedFile(const std::filesystem::path& file, std::string_view kind, std::size_t max_bytes,
             const SourceLocation& where = {});
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(text_)); }
  std::string_view text() const { return text_; }

 private:
  void* mapping_ = nullptr;
  std::string piped_;
  std::string_view text_;
};

}  // namespace nnemu
