#pragma once

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/base/output_file.h"
#include "tools/nnemu/command_line.h"

namespace nnemu::cli {

// Writes the outputs of `explore`: --output, --json and the summary.
class SearchOutputs {
 public:
  explicit SearchOutputs(CommandLine& line);

  // Makes this process one rank under mpirun or srun. All ranks have the same command line, so each adds its
  // shard to the file names. A rank that writes JSON exits with 0, because a launcher kills all ranks as soon
  // as one fails.
  void act_as(explore::Shard rank);
  // Call this before the search, so that an unwritable file is reported immediately. Throws InputError.
  void open();
  // Writes the outputs and returns the exit status.
  int finish(const explore::Exploration& exploration);

 private:
  CommandLine& line_;
  std::optional<std::string> scenario_path_;
  std::optional<std::string> json_path_;
  std::optional<OutputFile> scenario_file_;
  std::optional<OutputFile> json_file_;
  // True for a rank that writes JSON. It exits with 0 whatever it finds, and --merge gives the verdict.
  bool leaves_verdict_to_merge_ = false;
};

}  // namespace nnemu::cli
