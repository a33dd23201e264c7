#include "tools/nnemu/outputs/result_files.h"

#include <algorithm>

#include "emulator/base/output_file.h"
#include "emulator/base/text.h"
#include "runtime/core/format.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

// Returns a key that is equal for any two names of the same file.
std::string identity_of(const std::string& path) {
  if (is_standard_output(path)) return "-";
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored).string();
}

}  // namespace

void DistinctFiles::writes_report(std::string_view option, const std::string& path) {
  writes(option, path, {".tflite", ".onnx", ".npy", ".yaml", ".yml"});
}

void DistinctFiles::writes_yaml(std::string_view option, const std::string& path) {
  writes(option, path, {".tflite", ".onnx", ".npy", ".csv"});
}

void DistinctFiles::writes(std::string_view option, const std::string& path,
                           std::initializer_list<std::string_view> input_extensions) {
  if (path == "/dev/null") return;
  const auto [earlier, is_new] = uses_.emplace(identity_of(path), fmt::format("--{}", option));
  if (!is_new && !earlier->first.empty())
    line_.fail(fmt::format("{} and --{} are both {}", earlier->second, option, in_quotes(path)),
               "Give each its own file.");

  const std::string extension = to_lower(std::filesystem::path(path).extension().string());
  if (std::ranges::count(input_extensions, extension) > 0) {
    line_.fail(fmt::format("--{} would write {}, which is named like an input", option, in_quotes(path)),
               fmt::format("Follow --{} with a name that does not end in {}.", option, extension));
  }
}

void ResultFiles::add_option(const char* option, const char* help, std::function<void(std::ostream&)> write) {
  FileOption& entry = entries_.emplace_back();
  entry.option = option;
  entry.write = std::move(write);
  line_.option(option, "FILE", help, entry.path);
}

void ResultFiles::open() {
  entries_.remove_if([](const FileOption& entry) { return !entry.path; });
  DistinctFiles files(line_);

  for (const FileOption& entry : entries_) files.writes_report(entry.option, *entry.path);
  for (FileOption& entry : entries_) entry.file.emplace(*entry.path);
}

void ResultFiles::finish(std::string_view summary) {
  // No file is committed until all are written, so that a full disk leaves every existing file unchanged.
  for (FileOption& entry : entries_) {
    entry.write(entry.file->stream());
    entry.file->close();
  }
  bool output_is_taken = false;
  for (FileOption& entry : entries_) {
    entry.file->commit();
    output_is_taken |= is_standard_output(*entry.path);
  }
  if (!output_is_taken) print(summary);
}

}  // namespace nnemu::cli
