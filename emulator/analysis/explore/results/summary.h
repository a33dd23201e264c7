#pragma once

#include <span>
#include <string>

#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/report/text/style.h"

namespace nnemu::explore {

// `files` are where the first findings were written, if anywhere.
std::string summarize(const Exploration& exploration, std::span<const std::string> files,
                      const TextStyle& style);

// "camera: expected failed == 0, was 1", or "./app was ended by SIGSEGV". It is printable.
std::string describe_symptom(const Exploration& exploration, const Finding& finding);

// The shell command that shows the finding again from `file`. It is printable.
std::string replay_command(const Exploration& exploration, const Finding& finding, const std::string& file);

}  // namespace nnemu::explore
