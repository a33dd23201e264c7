#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

#include "emulator/base/output_file.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Checks the names of a command's output files. OutputFile decides separately whether an existing file may be
// replaced.
class DistinctFiles {
 public:
  explicit DistinctFiles(const CommandLine& line) : line_(line) {}

  // These throw InputError if another option names the same file, or if the name has the extension of an
  // input file, which usually means that the option's own value was forgotten.
  void writes_report(std::string_view option, const std::string& path);
  void writes_yaml(std::string_view option, const std::string& path);

 private:
  void writes(std::string_view option, const std::string& path,
              std::initializer_list<std::string_view> input_extensions);

  const CommandLine& line_;
  // It maps the identity of each file to the option that writes it.
  std::map<std::string, std::string> uses_;
};

// The files that a command writes once it has its result. Each is requested by an option.
class ResultFiles {
 public:
  explicit ResultFiles(CommandLine& line) : line_(line) {}

  // Declares the option for one file. Call this before parsing.
  void add_option(const char* option, const char* help, std::function<void(std::ostream&)> write);
  // Call this before the work, so that an unwritable file is reported immediately. Throws InputError.
  void open();
  // Writes the files, and prints the summary unless one of them is standard output.
  void finish(std::string_view summary);

 private:
  struct FileOption {
    const char* option = nullptr;
    std::function<void(std::ostream&)> write;
    std::optional<std::string> path;
    std::optional<OutputFile> file;
  };

  CommandLine& line_;
  // This is a list because the command line keeps a reference to each entry's `path`.
  std::list<FileOption> entries_;
};

}  // namespace nnemu::cli
