#pragma once

#include <filesystem>
#include <memory>
#include <ostream>

#include "emulator/input/input_error.h"

namespace nnemu {

// A file that appears whole or not at all. It is written beside its place, and moved there by commit().
// A pipe or a device is written directly, and "-" is standard output.
//
// Whatever cannot be done throws InputError: at once for a path that cannot be written, and from the stream
// or commit() for a full disk.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream() { return stream_; }
  void commit();

 private:
  class Buffer;
  std::unique_ptr<Buffer> buffer_;
  std::ostream stream_;
};

// True for "-", and for any other name of it, such as /dev/stdout.
bool is_standard_output(const std::filesystem::path& path);

// Removes what has been written of files that are not yet committed. It may be called in a signal handler.
void discard_unfinished_outputs();

}  // namespace nnemu
