#pragma once

#include "emulator/analysis/calibrate/calibration.h"
#include "emulator/analysis/calibrate/footprint.h"

namespace nnemu::calibrate {

// Returns warnings about problems that the fit's errors do not reveal: rows that are too few, too similar or
// contradictory.
std::vector<std::string> cautions_about(const std::vector<FittedTerm>& terms,
                                        const std::vector<Measurement>& rows, const Footprints& footprints);

// Returns text such as "compute", "compute and memory" or "compute, dispatch and memory".
std::string join_term_names(const std::vector<Term>& terms);

}  // namespace nnemu::calibrate
