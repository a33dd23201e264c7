#pragma once

#include <map>
#include <string>

#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Keeps a command from writing over an input, or twice to one file.
class DistinctFiles {
 public:
  explicit DistinctFiles(const CommandLine& line) : line_(line) {}

  // `noun` is for messages: "the scenario".
  void reads(std::string_view noun, const std::string& path);

  // These two throw InputError if the file already has a use, or is named like an input of another kind. That
  // guards the files that a scenario names, and a scenario that an option took for its missing value.
  void writes_report(std::string_view option, const std::string& path);
  void writes_yaml(std::string_view option, const std::string& path);

 private:
  void writes(std::string_view option, const std::string& path,
              std::initializer_list<std::string_view> input_extensions);

  const CommandLine& line_;
  std::map<std::string, std::string> uses_;
};

}  // namespace nnemu::cli
