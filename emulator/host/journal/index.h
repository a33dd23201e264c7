#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <system_error>

namespace nnemu::journal {

// A journal starts with its length in bytes, which the writer updates after each record. A record that was
// cut short by the death of its process is therefore left out, and a file that has lost its end can be
// recognised.
using Length = std::uint64_t;

// A small file beside the journals that counts them, and records whether a process failed to write its own.
// It is made before the command runs, and each process maps it, so that a failure can be recorded with no
// disk space and no descriptor to spare.
class Index {
 public:
  // Throws InputError if the file cannot be written.
  static void create(const std::filesystem::path& folder);
  static bool exists(const std::filesystem::path& folder);
  // Deletes the index. This is how a process reports a failure that it cannot record in the index, because
  // the reader treats a missing index as an error.
  static void remove(const std::filesystem::path& folder);

  // Throws std::system_error if the index is missing or damaged.
  explicit Index(const std::filesystem::path& folder);

  // Returns the number of a new journal.
  std::uint32_t add_journal();
  std::uint32_t journal_count() const;

  void record_failure(std::error_code error);
  std::error_code failure() const;

 private:
  struct Contents;
  std::shared_ptr<Contents> contents_;
};

// Maps part of a file for writing, until the last copy of the result is gone. Throws std::system_error.
std::shared_ptr<char> map_for_writing(int descriptor, std::size_t offset, std::size_t length);

}  // namespace nnemu::journal
