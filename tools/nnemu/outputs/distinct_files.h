#pragma once

#include <map>
#include <string>

#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Checks the names of a command's outputs. Whether an existing file may be replaced is for OutputFile to say.
class DistinctFiles {
 public:
  explicit DistinctFiles(const CommandLine& line) : line_(line) {}

  // These two throw InputError if another option names the same file, or if it is named like an input of
  // another kind, which usually means that the option's own value was left out.
  void writes_report(std::string_view option, const std::string& path);
  void writes_yaml(std::string_view option, const std::string& path);

 private:
  void writes(std::string_view option, const std::string& path,
              std::initializer_list<std::string_view> input_extensions);

  const CommandLine& line_;
  std::map<std::string, std::string> uses_;
};

}  // namespace nnemu::cli
