#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "emulator/analysis/explore/trial/call_log.h"
#include "emulator/analysis/explore/trial/symptom.h"

namespace nnemu::explore {

// How many NNAPI objects there are of each kind.
using ObjectCounts = std::map<ObjectKind, std::uint64_t>;

// The result of running one variant once.
struct Trial {
  const Symptom* find(const Symptom& like) const {
    for (const Symptom& symptom : symptoms) {
      if (symptom.matches(like)) return &symptom;
    }
    return nullptr;
  }

  std::vector<Symptom> symptoms;  // The most informative symptom comes first.
  CallLog calls;
  std::vector<std::uint64_t> executions;  // Has an entry for each stream of a workload that ran to its end.
  bool checked_values = false;            // True if wrong values would have been noticed.
  std::string output;                     // The end of the program's output.
  ObjectCounts unfreed;                   // The objects that the program had not freed when it exited.
  std::exception_ptr limit_error;         // The InputError of a run that exceeded a limit.
};

}  // namespace nnemu::explore
