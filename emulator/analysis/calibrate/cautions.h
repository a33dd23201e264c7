#pragma once

#include "emulator/analysis/calibrate/calibration.h"
#include "emulator/analysis/calibrate/footprint.h"

namespace nnemu::calibrate {

// What a fit's errors do not show: where the rows are too few, too alike or at odds with one another.
std::vector<std::string> cautions_about(const std::vector<FittedTerm>& terms,
                                        const std::vector<Measurement>& rows, const Footprints& footprints);

// "compute", "compute and memory", "compute, dispatch and memory".
std::string spell_out(const std::vector<Term>& terms);

}  // namespace nnemu::calibrate
