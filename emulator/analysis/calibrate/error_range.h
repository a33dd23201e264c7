#pragma once

#include <cstddef>

#include "emulator/analysis/calibrate/calibration.h"

namespace nnemu::calibrate {

// Returns the number of families that a device was fitted to. Without the column `family`, each model file is
// a family, and so are all the sizes of one built-in model.
std::size_t count_families(const Calibration& calibration, std::size_t device);

// Sets `low` and `high` in the device's accuracy to the range that should hold 80% of the latencies of new
// families. On entry they are those of the profile that the fit started from, or both 1.
void set_error_range(Calibration& calibration, std::size_t device);

}  // namespace nnemu::calibrate
