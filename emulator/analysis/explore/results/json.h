#pragma once

#include <filesystem>
#include <ostream>

#include "emulator/analysis/explore/results/exploration.h"

namespace nnemu::explore {

void write_json(const Exploration& exploration, std::ostream& out);

// Reads a file that write_json() wrote. Throws InputError for any other file.
Exploration read_exploration(const std::filesystem::path& file);

}  // namespace nnemu::explore
