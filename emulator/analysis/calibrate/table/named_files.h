#pragma once

#include <filesystem>
#include <vector>

#include "emulator/analysis/calibrate/table/measurements.h"

// Reads the models and logs that a table's rows name. These functions throw InputError.
namespace nnemu::calibrate {

bool is_scenario_file(const std::filesystem::path& file);

// Sets each row's graph. No weights are read.
void read_models(std::vector<Measurement>& rows);
// Adds what each row's log tells. The models must have been read.
void read_logs(std::vector<Measurement>& rows);

}  // namespace nnemu::calibrate
