#pragma once

#include <map>
#include <string>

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
  std::map<std::string, std::string> uses_;
};

}  // namespace nnemu::cli
