#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "emulator/analysis/explore/results/exploration.h"

namespace nnemu::explore {

// "out.yaml" and "2" give "out-2.yaml".
std::filesystem::path sibling_of(const std::filesystem::path& file, const std::string& suffix);

// Writes the first finding's scenario to `file`, and the others' to its numbered siblings, with paths that
// hold from there. Each is loaded before any is written. A pipe or a device takes them all, as one YAML
// stream. Gives the files' names. Throws InputError.
std::vector<std::string> write_scenarios(const Exploration& exploration, const std::filesystem::path& file);

}  // namespace nnemu::explore
