#pragma once

#include <span>
#include <string>

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/report/text/style.h"

namespace nnemu::explore {

// `files` names the files to which the first findings were written, if any were.
std::string summarize(const Exploration& exploration, std::span<const std::string> files,
                      const TextStyle& style);

// Returns escaped text such as "camera: expected failed == 0, was 1" or "./app was ended by SIGSEGV".
std::string describe_symptom(const Exploration& exploration, const Finding& finding);

// Returns the shell command that reproduces the finding from `file`, escaped for printing.
std::string replay_command(const Exploration& exploration, const Finding& finding, const std::string& file);

}  // namespace nnemu::explore
