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
      if (symptom.is_like(like)) return &symptom;
    }
    return nullptr;
  }

  std::vector<Symptom> symptoms;  // The most informative comes first.
  CallLog calls;
  bool checked_values = false;  // Wrong values could have been noticed.
  std::string output;           // The end of what a program printed.
  ObjectCounts unfreed;         // What a program had not freed when it exited.
  std::exception_ptr refusal;   // The InputError of a run that passed a limit.
};

}  // namespace nnemu::explore
