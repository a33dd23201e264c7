#pragma once

#include <string>

#include "emulator/analysis/explore/results/settings.h"
#include "emulator/analysis/explore/trial/trial.h"
#include "emulator/analysis/explore/trial/variant.h"

// A search that finds nothing passes only if at least one of its runs could have found something.
namespace nnemu::explore {

// Returns true if the trial tested anything. It must have compiled or executed a model. If the search has
// faults, one of them must also have fired with an effect that would be noticed.
bool is_evidence(const Scenario& scenario, const Settings& settings, const Variant& variant,
                 const Trial& trial);

// Explains why no run tested anything, and what to change. The text is the same for every shard of a search.
std::string explain_lack_of_evidence(const Scenario& scenario, const Settings& settings,
                                     const Trial& first_trial);

}  // namespace nnemu::explore
