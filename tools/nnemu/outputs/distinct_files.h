#pragma once

#include <map>
#include <string>

#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Keeps a command from writing over its scenario, or twice to one file.
class DistinctFiles {
 public:
  explicit DistinctFiles(const CommandLine& line) : line_(line) {}

  void reads(const std::string& scenario);
  // Throws InputError if the file already has a use.
  void writes(std::string_view option, const std::string& path);

 private:
  const CommandLine& line_;
  std::map<std::string, std::string> uses_;
};

}  // namespace nnemu::cli
