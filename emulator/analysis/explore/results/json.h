#pragma once

#include <filesystem>
#include <ostream>

#include "emulator/analysis/explore/results/exploration.h"

namespace nnemu::explore {

void write_json(const Exploration& exploration, std::ostream& out);

// What write_json wrote. Throws InputError for anything else.
Exploration read_exploration(const std::filesystem::path& file);

}  // namespace nnemu::explore
