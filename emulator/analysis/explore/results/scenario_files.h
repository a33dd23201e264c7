#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "emulator/analysis/explore/results/exploration.h"

namespace nnemu::explore {

// Adds a suffix to a file's name, so "out.yaml" and "2" give "out-2.yaml". The name of standard output, a
// pipe or a device is returned unchanged.
std::filesystem::path sibling_of(const std::filesystem::path& file, const std::string& suffix);

// Writes the first finding's scenario to `file`, and the others to numbered files beside it. Paths in them
// are relative to the output file. Every scenario is validated before any is written. If `file` is a pipe or
// a device, it receives all of them as one YAML stream. Returns the names of the files. Throws InputError.
std::vector<std::string> write_scenarios(const Exploration& exploration, const std::filesystem::path& file);

}  // namespace nnemu::explore
