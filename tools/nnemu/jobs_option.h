#pragma once

#include <algorithm>

#include "emulator/parallel/parallel.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// --jobs, for the commands that make many runs.
class JobsOption {
 public:
  explicit JobsOption(CommandLine& line) : line_(line) {
    line.option("jobs", "N", "Make this many runs at once; the default is one for each core", jobs_);
  }

  // After parsing.
  unsigned threads() const {
    if (jobs_ == 0) line_.fail("--jobs must be at least 1", "Leave it out to use every core.");
    return static_cast<unsigned>(std::min(jobs_.value_or(available_cores()), kMostThreads));
  }

 private:
  static constexpr std::uint64_t kMostThreads = 1024;

  const CommandLine& line_;
  std::optional<std::uint64_t> jobs_;
};

}  // namespace nnemu::cli
