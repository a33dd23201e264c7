#include "emulator/base/file_protection.h"

#include <sys/stat.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <utility>

#include "emulator/base/input_error.h"
#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

namespace fs = std::filesystem;

// Every name of a file, whether a link or another spelling, has the same device and inode.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const fs::path& path) {
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

struct RecordedInput {
  std::string path;
  std::string noun;
};

// Files belong to the process and not to a world, so this record does too.
struct InputRecord {
  std::mutex mutex;
  std::map<FileId, RecordedInput> inputs;
};

InputRecord& input_record() {
  static InputRecord record;
  return record;
}

std::optional<RecordedInput> find_input(const fs::path& path) {
  const std::optional<FileId> id = id_of(path);
  InputRecord& record = input_record();
  const std::lock_guard lock(record.mutex);
  const auto found = id ? record.inputs.find(*id) : record.inputs.end();
  // The inode of an input that was deleted may have been given to another file.
  if (found == record.inputs.end() || id_of(found->second.path) != id) return std::nullopt;
  return found->second;
}

void require_outside_input_folders(const fs::path& path) {
  std::error_code ignored;
  fs::path folder = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    if (const std::optional<RecordedInput> input = find_input(folder)) {
      throw InputError({path.string()},
                       fmt::format("this is inside the {} {}, where it would become an input", input->noun,
                                   in_quotes(input->path)),
                       "Save the outputs in another folder.");
    }
  }
}

// Carriage returns are dropped, since version control may change the line endings of a file that nobody
// edited.
std::string read_start(const fs::path& path) {
  constexpr std::uintmax_t kMaxBytes = 16 << 20;
  std::error_code ignored;
  std::string text(std::min(fs::file_size(path, ignored), kMaxBytes), '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  std::erase(text, '\r');
  return text;
}

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Report formats cannot carry a checksum comment, so reports are recognised by their layout.
bool is_report(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // A scenario in JSON may begin with `format` too, but it has none of these keys.
  if (text.starts_with("{\"format\": "))
    return has_text(text, "\n \"passed\": ") || has_text(text, "\n \"axes\": [") ||
           has_text(text, "\n \"best\": [");
  if (text.starts_with("<!doctype html>\n")) return has_text(text, "\n<title>nnemu</title>\n");
  if (text.starts_with("<?xml "))
    return has_text(text, "?>\n<testsuites>\n  <testsuite name=") && has_text(text, " errors=\"0\" skipped=");
  const std::string_view first_line = text.substr(0, text.find('\n'));
  return first_line == "{\"traceEvents\":[" || first_line == "<!-- nnemu report -->" ||
         first_line.starts_with("model,status,nodes,unsupported_nodes,") ||
         (has_text(first_line, "stream,executions,steps,") &&
          (first_line.ends_with(",passed") || first_line.ends_with(",power_is_guessed")));
}

std::string checksum_line(std::string_view text, FileKind kind) {
  boost::crc_32_type checksum;
  checksum.process_bytes(text.data(), text.size());
  const char* command = kind == FileKind::kProfile ? "calibrate"
                        : kind == FileKind::kTuned ? "tune"
                                                   : "explore";
  return fmt::format("# nnemu {} may replace this file until you edit it (checksum {:08x}).\n", command,
                     checksum.checksum());
}

bool has_valid_checksum(std::string_view text, FileKind kind) {
  const std::size_t line_size = checksum_line({}, kind).size();
  return text.size() >= line_size &&
         text.ends_with(checksum_line(text.substr(0, text.size() - line_size), kind));
}

std::vector<std::string> split_into_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// Version 0.1 wrote no checksum. One of its profiles counts as unedited if it has only the kinds of line that
// version 0.1 wrote.
bool is_profile_without_checksum(const std::string& text) {
  constexpr std::string_view kHeading[] = {"description: ", "source: \"Fitted to ", "",
                                           "# Nothing else was measured: ", "latency:"};
  constexpr std::string_view kTerms[] = {"compute", "dispatch",      "memory",
                                         "weights", "per_operation", "transfer"};
  const std::vector<std::string> lines = split_into_lines(text);
  if (lines.size() <= std::size(kHeading) || !has_text(lines[0], "The device measured in ") ||
      !lines[2].empty())
    return false;
  const auto begins_with = [](std::string_view start, const std::string& line) {
    return line.starts_with(start);
  };
  const auto is_term = [&](const std::string& line) {
    return std::ranges::any_of(kTerms, [&](std::string_view term) {
      return line.starts_with(fmt::format("  # {}: ", term)) ||
             (line.starts_with(fmt::format("  {}: ", term)) && !has_text(line, "#"));
    });
  };
  return std::equal(std::begin(kHeading), std::end(kHeading), lines.begin(), begins_with) &&
         std::all_of(lines.begin() + std::ssize(kHeading), lines.end(), is_term);
}

// A scenario written by `explore` in version 0.1 counts as unedited if it has three comment lines, the number
// that version wrote.
bool is_finding_without_checksum(const std::string& text) {
  const auto is_comment = [](const std::string& line) {
    return line.starts_with('#') || has_text(line, " # ");
  };
  return text.starts_with("# Shrunk by nnemu explore from ") &&
         std::ranges::count_if(split_into_lines(text), is_comment) == 3;
}

bool is_unedited_output(const fs::path& path, FileKind kind) {
  const std::string text = read_start(path);
  switch (kind) {
    case FileKind::kReport:
      return is_report(text);
    case FileKind::kProfile:
      return has_valid_checksum(text, kind) || is_profile_without_checksum(text);
    case FileKind::kFinding:
      return has_valid_checksum(text, kind) || is_finding_without_checksum(text);
    case FileKind::kTuned:
      return has_valid_checksum(text, kind);
    case FileKind::kTensor:
      break;
  }
  // NumPy writes the same bytes as nnemu does, so only the file's name marks an array as one of nnemu's
  // outputs. A link to a file with a different name therefore does not count.
  std::error_code ignored;
  return text.starts_with("\x93NUMPY") && fs::canonical(path, ignored).filename() == path.filename();
}

}  // namespace

void protect_input(const fs::path& path, std::string_view noun) {
  const std::optional<FileId> id = id_of(path);
  if (!id) return;
  std::error_code ignored;
  RecordedInput input{fs::absolute(path, ignored).string(), std::string(noun)};
  InputRecord& record = input_record();
  const std::lock_guard lock(record.mutex);
  // A file keeps the noun of its first use, unless its inode belonged to a file that has since been deleted.
  RecordedInput& recorded = record.inputs[*id];
  if (id_of(recorded.path) != id) recorded = std::move(input);
}

void release_input(const fs::path& path) {
  const std::optional<FileId> id = id_of(path);
  InputRecord& record = input_record();
  const std::lock_guard lock(record.mutex);
  if (id) record.inputs.erase(*id);
}

std::vector<fs::path> recorded_input_files() {
  InputRecord& record = input_record();
  const std::lock_guard lock(record.mutex);
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const auto& [id, input] : record.inputs) {
    if (id_of(input.path) == id && fs::is_regular_file(input.path, ignored)) files.emplace_back(input.path);
  }
  return files;
}

void require_replaceable(const fs::path& path, FileKind kind) {
  if (kind == FileKind::kTensor) require_outside_input_folders(path);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return;
  if (const std::optional<RecordedInput> input = find_input(path)) {
    throw InputError(
        {path.string()},
        fmt::format("an output would replace this file, which is the {} that the command reads", input->noun),
        "Give the output its own file.");
  }
  if (fs::is_empty(path, ignored) || is_unedited_output(path, kind)) return;
  throw InputError({path.string()},
                   "this is not an unedited output of this command, so nnemu will not replace it",
                   "Choose another name, or remove the file.");
}

std::string with_checksum(std::string yaml, FileKind kind) {
  yaml += checksum_line(yaml, kind);
  return yaml;
}

}  // namespace nnemu
