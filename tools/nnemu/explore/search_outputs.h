#pragma once

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/base/output_file.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// --output, --json and the summary of `explore`.
class SearchOutputs {
 public:
  explicit SearchOutputs(CommandLine& line);

  // Every rank has the same command line, so each puts its shard into the files' names. One that writes JSON
  // exits with 0, because a launcher ends all ranks as soon as one does not.
  void act_as(explore::Shard rank);
  // Before the work, so that a file that cannot be written is found at once. Throws InputError.
  void open();
  // Gives the exit status.
  int finish(const explore::Exploration& exploration);

 private:
  CommandLine& line_;
  std::optional<std::string> scenario_path_;
  std::optional<std::string> json_path_;
  std::optional<OutputFile> scenario_file_;
  std::optional<OutputFile> json_file_;
  bool leaves_verdict_to_merge_ = false;
};

}  // namespace nnemu::cli
