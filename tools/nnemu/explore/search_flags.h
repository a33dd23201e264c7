#pragma once

#include "emulator/analysis/explore/results/settings.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Declares the options of `explore` that determine what it finds.
class SearchFlags {
 public:
  explicit SearchFlags(CommandLine& line);

  // Call this after parsing.
  explore::Settings settings() const;

 private:
  std::optional<explore::FaultGeneration> generation() const;

  const CommandLine& line_;
  std::optional<std::uint64_t> runs_;
  bool invent_faults_ = false;
  bool seeds_only_ = false;
  std::vector<std::string> effects_;
  std::vector<std::string> targets_;
  std::optional<std::uint64_t> max_faults_;
  bool fail_fast_ = false;
  std::optional<Duration> time_limit_;
  std::vector<std::string> command_;
};

}  // namespace nnemu::cli
