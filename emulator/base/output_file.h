#pragma once

#include <filesystem>
#include <memory>
#include <ostream>

#include "emulator/base/file_protection.h"
#include "emulator/base/input_error.h"

namespace nnemu {

// Something could not be written, as on a full disk. The trouble lies with this machine and not with the
// scenario, so it must end the command and never count as a result.
class WriteError : public InputError {
 public:
  using InputError::InputError;
};

// A file that appears whole or not at all. It is written beside its place, and moved there by commit().
// A pipe or a device is written directly, and "-" is standard output.
//
// It throws InputError for a file that file_protection.h does not let it replace. It throws WriteError at
// once for a path that cannot be written, and from the stream, close() or commit() for a full disk.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path, FileKind kind = FileKind::kReport);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream() { return stream_; }
  // Does everything that is likely to fail, but replaces nothing yet. Close all the files of a command before
  // committing any, so that a failure leaves every old file as it was.
  void close();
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
