#pragma once

#include <algorithm>

#include "emulator/base/parallel.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Declares --threads, for the commands that make many runs.
class ThreadsOption {
 public:
  explicit ThreadsOption(CommandLine& line) : line_(line) {
    line.option("threads", "N", "Use this many threads; the default is one for each core", threads_);
  }

  // Call this after parsing.
  unsigned threads() const {
    if (threads_ == 0) line_.fail("--threads must be at least 1", "Leave it out to use every core.");
    return static_cast<unsigned>(std::min(threads_.value_or(available_cores()), kMaxThreads));
  }

 private:
  static constexpr std::uint64_t kMaxThreads = 1024;

  const CommandLine& line_;
  std::optional<std::uint64_t> threads_;
};

}  // namespace nnemu::cli
