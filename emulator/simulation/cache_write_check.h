#pragma once

#include <optional>
#include <string>

#include "emulator/base/output_file.h"
#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu {

// Notices a compilation cache that could not be written. A full disk is this machine's trouble and not the
// phone's, so the times of such a run must not be reported. It only listens, and is asked after the run.
class CacheWriteCheck final : public EventReader {
 public:
  void device_incident(const DeviceIncident& event) override {
    if (event.kind == DeviceIncident::Kind::kUnwrittenCache && !error_) error_ = event.detail;
  }

  void throw_if_failed(const Scenario& scenario) const {
    if (!error_) return;
    throw WriteError({scenario.file}, "a compilation cache cannot be written: " + *error_,
                     "Make room, or choose another disk with cache_directory or TMPDIR.");
  }

 private:
  std::optional<std::string> error_;
};

}  // namespace nnemu
