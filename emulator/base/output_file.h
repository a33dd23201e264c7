#pragma once

#include <filesystem>
#include <memory>
#include <ostream>

#include "emulator/base/file_protection.h"
#include "emulator/base/input_error.h"

namespace nnemu {

// Reports that a file could not be written, for example because the disk is full. This is a problem with the
// machine and not with the scenario, so it must end the command and never count as a result.
class WriteError : public InputError {
 public:
  using InputError::InputError;
};

// Writes a file atomically: the data goes to a temporary file in the same folder, and commit() renames it. A
// pipe or a device is written directly, and "-" means standard output.
//
// The constructor throws InputError if file_protection.h forbids replacing the file, and WriteError if the
// path cannot be written. If the disk is full, the stream, close() or commit() throws WriteError.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path, FileKind kind = FileKind::kReport);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream() { return stream_; }
  // Flushes and closes the temporary file, but does not replace the target yet. Close all the files of a
  // command before committing any of them, so that a failure leaves every existing file unchanged.
  void close();
  void commit();

 private:
  class Buffer;
  std::unique_ptr<Buffer> buffer_;
  std::ostream stream_;
};

// Returns true for "-" and for any other name of standard output, such as /dev/stdout.
bool is_standard_output(const std::filesystem::path& path);

// Removes the temporary files of all outputs that are not committed yet. It is safe to call in a signal
// handler.
void discard_unfinished_outputs();

}  // namespace nnemu
